// Captures warnings and errors as text that a test can examine.
#pragma once

#include <algorithm>
#include <string>

#include "stretto/base/error.hpp"

namespace stretto::test {

/// Collects warnings, from one thread, each followed by a newline.
struct WarningLog {
  std::string text;

  WarningHandler handler() {
    return [this](const std::string& warning) { text += warning + '\n'; };
  }
};

inline std::ptrdiff_t count_lines(const std::string& text) {
  return std::count(text.begin(), text.end(), '\n');
}

/// The message of the `Kind` that `action` throws, or "nothing was thrown".
template <class Kind, class Action>
std::string message_of(Action action) {
  try {
    action();
  } catch (const Kind& error) {
    return error.what();
  }
  return "nothing was thrown";
}

}  // namespace stretto::test

/// Checks that `text` has `part` in it, and shows the text if not. It needs doctest.h.
#define CHECK_HAS(text, part)                                          \
  do {                                                                 \
    const std::string& examined = (text);                              \
    CHECK_MESSAGE(examined.find(part) != std::string::npos, examined); \
  } while (false)
