// The code that every tool shares: start-up, signals, --quiet and --timing, errors and exit codes.
#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "common/cli/command_line.hpp"
#include "common/cli/console.hpp"
#include "stretto/base/monitor.hpp"
#include "stretto/formats/base/file.hpp"
#include "stretto/formats/base/provenance.hpp"

namespace stretto {

/// If there are several failures, the first one sets the exit code.
enum ExitCode : int {
  kExitSuccess = 0,
  kExitInput = 1,
  kExitUsage = 2,
  kExitDevice = 3,
  kExitOutput = 4,
  kExitBug = 5,
};

class Tool {
 public:
  /// Implements a tool's main(): runs `body`, reports any exception, and returns the exit code.
  static int main(int argc, char** argv, const std::string& name, const std::string& summary,
                  const std::function<void(Tool&)>& body);

  CommandLine& command_line() { return command_line_; }
  Console& console() { return console_; }
  Monitor& monitor() { return monitor_; }

  /// Declares the operands as input files, and --list, which names a file that lists more inputs,
  /// one on each line.
  void declare_inputs(const std::string& help);
  /// Returns the input files. After parse() there is at least one.
  const std::vector<Path>& inputs() const { return inputs_; }

  /// Parses the command line. Call it once all options are declared. For --help or --version it
  /// does not return, and the tool exits with success.
  void parse();

  /// Prints the warning "-NAME `why`" for each of these options that was given. Call it after
  /// parse().
  void warn_if_given(std::initializer_list<const char*> names, std::string_view why);

  /// Prints an error and records it for the exit code, so that the tool can go on to other inputs.
  /// The message starts with `file`, unless the error already names a file. It is thread-safe.
  void report(const std::exception_ptr& error, const Path& file = {});
  /// Runs `step`. If it throws an Error, passes that and `file` to report(), and returns false.
  bool attempt(const std::function<void()>& step, const Path& file = {});

  /// Returns the callbacks for a library call: notes and warnings go to the console, and failures
  /// to report().
  Messages messages();

  /// Returns the version and the command line. The backend and device fields are left empty.
  Provenance provenance() const;

 private:
  Tool(std::vector<std::string> command, const std::string& summary);

  void collect_inputs();
  void print_timing(double wall_s);

  std::vector<std::string> command_;
  CommandLine command_line_;
  Console console_;
  Monitor monitor_;
  bool timing_ = false;
  bool takes_inputs_ = false;
  std::vector<std::string> operands_;
  std::vector<Path> lists_;
  std::vector<Path> inputs_;
  std::atomic<int> exit_code_ = kExitSuccess;
};

}  // namespace stretto
