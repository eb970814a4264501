// What every tool shares: start-up, signals, --quiet and --timing, errors and exit codes.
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

/// When several things fail, the first decides.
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
  /// The whole of a main(): runs `body`, reports what it throws, and returns the exit code.
  static int main(int argc, char** argv, const std::string& name, const std::string& summary,
                  const std::function<void(Tool&)>& body);

  CommandLine& command_line() { return command_line_; }
  Console& console() { return console_; }
  Monitor& monitor() { return monitor_; }

  /// Declares the operands as input files, and --list, which names a file of more, one to a line.
  void declare_inputs(const std::string& help);
  /// After parse(): at least one path.
  const std::vector<Path>& inputs() const { return inputs_; }

  /// Reads the command line, once all options are declared. After --help or --version it does not
  /// return, and the tool succeeds.
  void parse();

  /// After parse(): warns of each of these options that was given, as "-NAME `why`".
  void warn_if_given(std::initializer_list<const char*> names, std::string_view why);

  /// Prints a failure and counts it for the exit code, so that other inputs can still run. `file`
  /// is named unless the error names its own. Any thread may call it.
  void report(const std::exception_ptr& error, const Path& file = {});
  /// Runs `step`. If it throws an Error, reports that and returns false.
  bool attempt(const std::function<void()>& step);

  /// For a library call: notes and warnings go to the console, and failures to report().
  Messages messages();

  /// Its backend and device are left empty.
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
