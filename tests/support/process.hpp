// Runs the built tools as a user would.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>

#include "support/files.hpp"
#include "support/words.hpp"

namespace stretto::test {

struct Outcome {
  int status = 0;  ///< The exit code, or 128 plus the signal.
  std::string out;
  std::string err;
};

/// The tools are in ../bin, seen from the test executable.
std::filesystem::path tool_path(const std::string& tool);

/// A running command. Its first word is a tool's name, or a path if it has a slash.
class Process {
 public:
  Process(const std::filesystem::path& folder, const Words& command);

  pid_t id() const { return id_; }
  Outcome wait();

 private:
  ScratchFolder streams_;
  pid_t id_ = -1;
};

/// Runs a command in `folder`, with the test's own environment.
Outcome run(const ScratchFolder& folder, const Words& command);

/// The same, but throws, with the command's messages, unless it exits with 0.
Outcome run_ok(const ScratchFolder& folder, const Words& command);

inline bool contains(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

}  // namespace stretto::test
