#include "common/cli/console.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <system_error>
#include <utility>

#include "stretto/formats/base/text.hpp"

namespace stretto {
namespace {

constexpr int kBarWidth = 40;

// A failure to write to stderr is ignored, because there is nowhere to report it.
void write_stderr(const std::string& text) {
  static_cast<void>(std::fputs(text.c_str(), stderr));
}

}  // namespace

Console::Console(std::string tool)
    : tool_(std::move(tool)), on_terminal_(::isatty(STDERR_FILENO) == 1) {}

void Console::print(std::string_view text) {
  const std::lock_guard lock(mutex_);
  erase_bar();
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw OutputError("standard output", "cannot write: " + std::generic_category().message(errno));
  }
}

void Console::note(std::string_view message) {
  if (!quiet_) {
    error(message);
  }
}

void Console::warn(std::string_view message) {
  error(fmt::format("warning: {}", message));
}

void Console::error(std::string_view message) {
  const std::lock_guard lock(mutex_);
  erase_bar();
  write_stderr(fmt::format("{}: {}\n", tool_, printable(message)));
}

WarningHandler Console::warning_handler() {
  return [this](const std::string& message) { warn(message); };
}

void Console::progress(double fraction) {
  if (quiet_ || !on_terminal_) {
    return;
  }
  const std::lock_guard lock(mutex_);
  const int percent = std::clamp(static_cast<int>(fraction * 100.0 + 1e-6), 0, 100);
  if (percent == 100) {
    erase_bar();
  } else if (percent != shown_percent_) {
    shown_percent_ = percent;
    write_stderr(fmt::format("\r{} [{:<{}}] {:2d}%", tool_,
                             std::string(percent * kBarWidth / 100, '='), kBarWidth, percent));
  }
}

void Console::erase_bar() {
  if (std::exchange(shown_percent_, -1) >= 0) {
    write_stderr("\r\033[K");
  }
}

}  // namespace stretto
