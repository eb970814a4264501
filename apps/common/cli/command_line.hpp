// Parses options in PRESTO's and GNU's styles: -zmax 200, --zmax 200 and --zmax=200. They may
// appear anywhere on the command line.
#pragma once

#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "stretto/base/types.hpp"

namespace stretto {

/// Binds each option to a variable, whose value at declaration is the default. Names are given
/// without dashes. This class wraps CLI11, which is slow to compile and does not support long
/// options with one dash.
class CommandLine {
 public:
  /// The minimum and maximum values allowed, inclusive.
  struct Limits {
    double low;
    double high;
  };
  /// Parses an option's value, or throws UsageError with the cause.
  using Parser = std::function<void(const std::string&)>;

  CommandLine(const std::string& tool, const std::string& summary);
  ~CommandLine();

  /// Sets the --help heading for the options that are declared next.
  void section(const std::string& title);

  /// Declares a flag that sets `value` to true.
  void flag(const std::string& name, bool& value, const std::string& help);
  /// Declares a flag, such as -nosearch, that sets `value` to false.
  void off_flag(const std::string& name, bool& value, const std::string& help);
  /// Declares a flag that sets no variable. given() tells whether it was typed.
  void flag(const std::string& name, const std::string& help);
  void option(const std::string& name, std::string& value, const std::string& help);
  void option(const std::string& name, std::optional<std::string>& value, const std::string& help);
  /// Declares an option that takes a file name. An empty name, such as an unset shell variable
  /// gives, is refused.
  void file(const std::string& name, std::string& value, const std::string& help);

  /// Number is int, Index or double. The value is read as decimal, and must be finite.
  template <class Number>
  void option(const std::string& name, Number& value, Limits limits, const std::string& help);
  template <class Number>
  void option(const std::string& name, std::optional<Number>& value, Limits limits,
              const std::string& help);

  /// Declares an option whose value must be one of `choices`.
  void choice(const std::string& name, std::string& value, const std::vector<std::string>& choices,
              const std::string& help);
  /// Declares an option with its own parser, which is called for every occurrence. --help shows the
  /// value as `form`.
  void custom(const std::string& name, const std::string& form, Parser parse,
              const std::string& help);
  /// Adds a one-letter name, in getopt's style (-d 1000 or -d1000), to an option that takes a
  /// value.
  void abbreviate(const std::string& name, char letter);
  /// Declares PRESTO options that this tool does not support. Using one is a UsageError that states
  /// `reason`.
  void refuse(std::initializer_list<const char*> names, const std::string& reason);
  /// Accepts an option that has no effect in PRESTO either. It takes a value if `form` is not
  /// empty.
  void ignore(const std::string& name, const std::string& form = {});

  /// Collects the arguments that are not options. Without this call, any such argument is an error.
  void operands(const std::string& form, std::vector<std::string>& values, const std::string& help);

  /// For --help and --version, returns the text to print in place of running. Throws UsageError.
  std::optional<std::string> parse(const std::vector<std::string>& arguments);

  /// Returns whether the user gave an option. Call it after parse().
  bool given(const std::string& name) const;
  /// Throws UsageError if the user gave both options. Here the names include their dashes.
  void check_exclusive(const std::string& first, const std::string& second) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// The base of every class whose constructor declares options. The options stay bound to the
/// object's members, so it cannot be copied. Call its other functions after the parsing.
struct OptionGroup {
  OptionGroup() = default;
  OptionGroup(const OptionGroup&) = delete;
  OptionGroup& operator=(const OptionGroup&) = delete;
};

/// Reads a size such as 512M, 8G or 1.5GiB, in powers of 1024. Throws UsageError.
Index parse_bytes(const std::string& text);

}  // namespace stretto
