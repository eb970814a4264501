#include "common/cli/tool.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <iterator>
#include <new>
#include <utility>

#include "common/cli/signals.hpp"
#include "stretto/base/parallel.hpp"
#include "stretto/formats/base/text.hpp"
#include "stretto/version.hpp"

namespace stretto {
namespace {

/// Thrown to leave the tool successfully after --help or --version has been printed.
struct HelpPrinted : std::exception {};

struct Failure {
  ExitCode code;
  std::string message;
  bool names_file = false;
};

Failure classify(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const UsageError& usage) {
    return {kExitUsage, usage.what(), usage.names_file()};
  } catch (const InputError& input) {
    return {kExitInput, input.what(), input.names_file()};
  } catch (const OutputError& output) {
    return {kExitOutput, output.what(), output.names_file()};
  } catch (const DeviceError& device) {
    return {kExitDevice, device.what(), device.names_file()};
  } catch (const std::bad_alloc&) {
    return {kExitDevice, "out of host memory; try a lower --max-memory"};
  } catch (const std::exception& bug) {
    return {kExitBug, fmt::format("internal error: {}", bug.what())};
  }
}

}  // namespace

Tool::Tool(std::vector<std::string> command, const std::string& summary)
    : command_(std::move(command)),
      command_line_(command_.front(), summary),
      console_(command_.front()),
      monitor_([this](double fraction) { console_.progress(fraction); }) {}

int Tool::main(int argc, char** argv, const std::string& name, const std::string& summary,
               const std::function<void(Tool&)>& body) {
  const auto start = std::chrono::steady_clock::now();
  unbind_thread();
  clean_up_on_signals(name);
  std::vector<std::string> command = {name};
  for (int i = 1; i < argc; ++i) {
    command.emplace_back(argv[i]);
  }
  Tool tool(std::move(command), summary);
  try {
    body(tool);
  } catch (const HelpPrinted&) {
    return kExitSuccess;
  } catch (const std::exception&) {
    tool.report(std::current_exception());
  }
  tool.console_.progress(1.0);
  if (tool.timing_) {
    tool.print_timing(
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  return tool.exit_code_;
}

void Tool::declare_inputs(const std::string& help) {
  takes_inputs_ = true;
  command_line_.operands("FILE", operands_, help);
  command_line_.custom(
      "list", "FILE", [this](const std::string& path) { lists_.emplace_back(path); },
      "Take inputs from this file too, one to a line");
}

void Tool::parse() {
  bool quiet = false;
  command_line_.section("General");
  command_line_.flag("quiet", quiet, "Print no notes and no progress bar");
  command_line_.flag("timing", timing_, "Print the time that each stage took");
  if (const auto answer = command_line_.parse({command_.begin() + 1, command_.end()})) {
    console_.print(*answer);
    throw HelpPrinted();
  }
  console_.set_quiet(quiet);
  if (takes_inputs_) {
    collect_inputs();
  }
}

void Tool::collect_inputs() {
  inputs_.assign(operands_.begin(), operands_.end());
  for (const Path& list : lists_) {
    std::ranges::move(read_path_list(list), std::back_inserter(inputs_));
  }
  if (inputs_.empty()) {
    throw UsageError("no input files; see --help");
  }
}

void Tool::warn_if_given(std::initializer_list<const char*> names, std::string_view why) {
  for (const char* name : names) {
    if (command_line_.given(name)) {
      console_.warn(fmt::format("-{} {}", name, why));
    }
  }
}

void Tool::report(const std::exception_ptr& error, const Path& file) {
  const Failure failure = classify(error);
  console_.error(failure.names_file || file.empty()
                     ? failure.message
                     : fmt::format("{}: {}", file.string(), failure.message));
  int none_yet = kExitSuccess;
  exit_code_.compare_exchange_strong(none_yet, failure.code);
}

bool Tool::attempt(const std::function<void()>& step, const Path& file) {
  try {
    step();
    return true;
  } catch (const Error&) {
    report(std::current_exception(), file);
    return false;
  }
}

Messages Tool::messages() {
  return {[this](const std::string& text) { console_.note(text); }, console_.warning_handler(),
          [this](const std::exception_ptr& error, const std::string& origin) {
            report(error, origin);
          }};
}

Provenance Tool::provenance() const {
  return {kVersion, command_, {}, {}};
}

void Tool::print_timing(double wall_s) {
  for (const StepTime& time : monitor_.times()) {
    console_.error(fmt::format("timing: {:<12} {:10.4f} s", time.step, time.seconds));
  }
  console_.error(fmt::format("timing: {:<12} {:10.4f} s (stages overlap)", "wall", wall_s));
}

}  // namespace stretto
