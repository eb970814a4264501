// Libraries throw these and never print or exit. The tools turn each kind into an exit code.
#pragma once

#include <exception>
#include <functional>
#include <stdexcept>
#include <string>

namespace stretto {

/// A fault that the user can act on. what() is one line: "file: cause", or the cause alone.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& cause) : std::runtime_error(cause) {}
  Error(const std::string& file, const std::string& cause)
      : std::runtime_error(file + ": " + cause), names_file_(true) {}

  bool names_file() const { return names_file_; }

 private:
  bool names_file_ = false;
};

/// The options are invalid for any input.
class UsageError : public Error {
  using Error::Error;
};

/// An input is unreadable or malformed, or does not suit the options.
class InputError : public Error {
  using Error::Error;
};

/// An output could not be written.
class OutputError : public Error {
  using Error::Error;
};

/// A backend is missing or has failed, or the work does not fit in memory.
class DeviceError : public Error {
  using Error::Error;
};

/// Checks a contract between parts of the program. Always on: a failure is a bug.
inline void require(bool holds, const char* contract) {
  if (!holds) {
    throw std::logic_error(contract);
  }
}

/// Receives one line, "file: what was guessed or repaired". May be called from any thread.
using WarningHandler = std::function<void(const std::string&)>;

/// The callbacks through which a long job reports notes, warnings and failures, from any thread.
struct Messages {
  WarningHandler note;
  WarningHandler warn;
  /// Receives a failure that does not end the job, and the name of what failed.
  std::function<void(const std::exception_ptr& error, const std::string& origin)> fail;
};

}  // namespace stretto
