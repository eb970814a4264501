#include "support/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <stdexcept>

namespace stretto::test {

namespace fs = std::filesystem;

fs::path tool_path(const std::string& tool) {
  return fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "bin" / tool;
}

Process::Process(const fs::path& folder, const std::vector<std::string>& command) {
  std::vector<std::string> words = command;
  if (!contains(words.front(), "/")) {
    words.front() = tool_path(words.front());
  }
  std::vector<char*> argv;
  argv.reserve(words.size() + 1);
  for (std::string& word : words) {
    argv.push_back(word.data());
  }
  argv.push_back(nullptr);

  const fs::path out = streams_ / "out";
  const fs::path err = streams_ / "err";
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, out.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, err.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  const int failure = posix_spawn(&id_, argv.front(), &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) {
    throw std::runtime_error("cannot start " + words.front());
  }
}

Outcome Process::wait() {
  int status = 0;
  if (::waitpid(id_, &status, 0) != id_) {
    throw std::runtime_error("cannot wait for a command");
  }
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
          read_file(streams_ / "out"), read_file(streams_ / "err")};
}

Outcome run(const ScratchFolder& folder, const std::vector<std::string>& command) {
  return Process(folder.path(), command).wait();
}

Outcome run_ok(const ScratchFolder& folder, const std::vector<std::string>& command) {
  Outcome outcome = run(folder, command);
  if (outcome.status != 0) {
    throw std::runtime_error(command.front() + " exited with " + std::to_string(outcome.status) +
                             ": " + outcome.err);
  }
  return outcome;
}

}  // namespace stretto::test
