#pragma once

#include <string>
#include <vector>

#include "psrbench/bench.hpp"

namespace stretto {

/// A program and its arguments. No shell sees them.
struct Command {
  Path program;
  std::vector<std::string> arguments;
};

/// One of our own tools, which stand beside this one.
Command our_tool(const std::string& name, std::vector<std::string> arguments);

/// A new folder in which to run commands, removed with all that they leave in it.
class ScratchDirectory {
 public:
  /// In `parent`, or in the temporary folder if that is empty. Throws OutputError.
  explicit ScratchDirectory(const Path& parent);
  ScratchDirectory(const ScratchDirectory&) = delete;
  ScratchDirectory& operator=(const ScratchDirectory&) = delete;
  ~ScratchDirectory();

  Path operator/(const std::string& name) const { return folder_ / name; }

  /// Times `runs` runs from start to exit. Throws InputError, with the command's last words, if one
  /// fails.
  Measurement time(const Command& command, int runs) const;
  void run(const Command& command) const { time(command, 1); }

 private:
  Path folder_;
};

}  // namespace stretto
