#pragma once

#include <mutex>
#include <string>
#include <string_view>

#include "stretto/base/error.hpp"

namespace stretto {

/// Prints a tool's results on stdout, and its one-line messages on stderr. It is thread-safe.
class Console {
 public:
  explicit Console(std::string tool);

  /// Silences notes and the progress bar, but not warnings or errors.
  void set_quiet(bool quiet) { quiet_ = quiet; }

  /// Writes `text` to stdout unchanged. Throws OutputError.
  void print(std::string_view text);

  void note(std::string_view message);
  void warn(std::string_view message);
  void error(std::string_view message);
  WarningHandler warning_handler();

  /// Draws a progress bar if stderr is a terminal. Any message, or a fraction of 1, erases it.
  void progress(double fraction);

 private:
  void erase_bar();

  std::string tool_;
  bool quiet_ = false;
  bool on_terminal_;
  std::mutex mutex_;
  int shown_percent_ = -1;  // -1 while there is no bar.
};

}  // namespace stretto
