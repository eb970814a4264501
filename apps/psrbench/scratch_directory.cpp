#include "psrbench/scratch_directory.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <fstream>
#include <system_error>

#include "library/host/host_limits.hpp"
#include "stretto/formats/base/text.hpp"

namespace stretto {
namespace {

namespace fs = std::filesystem;

constexpr const char* kLog = "command.log";
constexpr const char* kOutput = "command.out";

pid_t start(const Command& command, const Path& folder) {
  std::vector<std::string> words = {fs::absolute(command.program)};
  words.insert(words.end(), command.arguments.begin(), command.arguments.end());
  std::vector<char*> argv(words.size() + 1);
  std::transform(words.begin(), words.end(), argv.begin(),
                 [](std::string& word) { return word.data(); });

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, kOutput, O_WRONLY | O_CREAT | O_TRUNC,
                                   0600);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, kLog, O_WRONLY | O_CREAT | O_TRUNC,
                                   0600);
  // psrbench blocks the signals that it handles. Unblock them so that Ctrl-C reaches the child.
  posix_spawnattr_t attributes;
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  pid_t id = 0;
  const int failure = posix_spawn(&id, argv.front(), &actions, &attributes, argv.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) {
    throw InputError(command.program, "cannot run: " + std::generic_category().message(failure));
  }
  return id;
}

/// On Linux, a child's peak memory starts at its parent's. This resets our peak to our current
/// usage, and returns it in bytes. Only a higher peak can be attributed to the child.
Index reset_peak_memory() {
  std::ofstream("/proc/self/clear_refs") << "5";
  return read_proc_bytes("/proc/self/status", "VmHWM:").value_or(0);
}

/// Waits for a child to end, and leaves it to be reaped. Returns 0 if the kernel does not count.
Index wait_for_bytes_read(pid_t id) {
  siginfo_t ending{};
  ::waitid(P_PID, id, &ending, WEXITED | WNOWAIT);
  std::string label;
  Index bytes = 0;
  std::ifstream(fmt::format("/proc/{}/io", id)) >> label >> bytes;
  return bytes;
}

}  // namespace

Command our_tool(const std::string& name, std::vector<std::string> arguments) {
  return {fs::read_symlink("/proc/self/exe").parent_path() / name, std::move(arguments)};
}

ScratchDirectory::ScratchDirectory(const Path& parent) {
  std::string name = (parent.empty() ? fs::temp_directory_path() : parent) / "psrbench-XXXXXX";
  if (::mkdtemp(name.data()) == nullptr) {
    throw OutputError(name, "cannot create: " + std::generic_category().message(errno));
  }
  folder_ = name;
}

ScratchDirectory::~ScratchDirectory() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

Measurement ScratchDirectory::time(const Command& command, int runs) const {
  Measurement measurement;
  for (int run = 0; run < runs; ++run) {
    const Index inherited_bytes = reset_peak_memory() + kMebibyte;
    const auto begun = std::chrono::steady_clock::now();
    const pid_t id = start(command, folder_);
    measurement.read_bytes = std::max(measurement.read_bytes, wait_for_bytes_read(id));
    int status = 0;
    rusage usage{};
    if (::wait4(id, &status, 0, &usage) < 0 || status != 0) {
      const std::string log = read_text(folder_ / kLog, kGibibyte);
      const std::vector<std::string_view> lines = split_lines(trim(log));
      throw InputError(command.program,
                       fmt::format("failed: {}", lines.empty() ? "" : lines.back()));
    }
    measurement.seconds.push_back(
        std::chrono::duration<double>(std::chrono::steady_clock::now() - begun).count());
    measurement.disk_bytes = std::max<Index>(measurement.disk_bytes, usage.ru_inblock * 512);
    if (const Index bytes = usage.ru_maxrss * 1024; bytes > inherited_bytes) {
      measurement.peak_bytes = std::max(measurement.peak_bytes, bytes);
    }
  }
  std::sort(measurement.seconds.begin(), measurement.seconds.end());
  return measurement;
}

std::string ScratchDirectory::output_of(const Command& command) const {
  run(command);
  return read_text(folder_ / kOutput, kGibibyte);
}

}  // namespace stretto
