#include "common/cli/signals.hpp"

#include <fmt/format.h>
#include <pthread.h>

#include <csignal>
#include <cstdio>
#include <cstring>
#include <thread>

#include "stretto/formats/base/file.hpp"

namespace stretto {
namespace {

bool is_ignored(int number) {
  struct sigaction action {};
  return ::sigaction(number, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

void await_signal(const std::string& tool, sigset_t watched) {
  int number = 0;
  if (::sigwait(&watched, &number) != 0) {
    return;
  }
  abandon_outputs();
  const std::string line = fmt::format("{}: stopped by a signal: {}\n", tool, ::strsignal(number));
  static_cast<void>(std::fputs(line.c_str(), stderr));
  ::pthread_sigmask(SIG_UNBLOCK, &watched, nullptr);
  static_cast<void>(std::raise(number));
}

}  // namespace

void clean_up_on_signals(const std::string& tool) {
  // With these ignored, a closed pipe or a file size limit makes write() fail, and is reported as
  // an ordinary error.
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));

  sigset_t watched;
  ::sigemptyset(&watched);
  for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU}) {
    if (!is_ignored(number)) {  // An ignored signal stays ignored, as nohup requires.
      ::sigaddset(&watched, number);
    }
  }
  ::pthread_sigmask(SIG_BLOCK, &watched, nullptr);
  std::thread(await_signal, tool, watched).detach();
}

}  // namespace stretto
