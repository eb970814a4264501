#pragma once

#include <string>
#include <vector>

#include "psrbench/bench.hpp"

namespace stretto {

/// A program and its arguments. It is run directly, without a shell.
struct Command {
  Path program;
  std::vector<std::string> arguments;
};

/// Returns the command for a Stretto tool in the same folder as psrbench.
Command our_tool(const std::string& name, std::vector<std::string> arguments);

/// A temporary folder in which to run commands. The destructor removes it and its contents.
class ScratchDirectory {
 public:
  /// Creates the folder in `parent`, or in the system's temporary folder if `parent` is empty.
  /// Throws OutputError.
  explicit ScratchDirectory(const Path& parent);
  ScratchDirectory(const ScratchDirectory&) = delete;
  ScratchDirectory& operator=(const ScratchDirectory&) = delete;
  ~ScratchDirectory();

  Path operator/(const std::string& name) const { return folder_ / name; }

  /// Times `runs` runs from start to exit. If one fails, throws InputError with the last line of
  /// its stderr.
  Measurement time(const Command& command, int runs) const;
  void run(const Command& command) const { time(command, 1); }
  /// Runs the command, and returns its standard output.
  std::string output_of(const Command& command) const;

 private:
  Path folder_;
};

}  // namespace stretto
