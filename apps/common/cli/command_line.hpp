// Options as PRESTO and GNU spell them: -zmax 200, --zmax 200 and --zmax=200, anywhere on the line.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "stretto/base/types.hpp"

namespace stretto {

/// Declares options, bound to variables whose present values are their defaults. Names have no
/// dashes. This wraps CLI11, which is slow to compile and has no long options with one dash.
class CommandLine {
 public:
  /// The least and greatest values allowed.
  struct Limits {
    double low;
    double high;
  };
  /// Takes an option's text, or throws UsageError with the cause.
  using Parser = std::function<void(const std::string&)>;

  CommandLine(const std::string& tool, const std::string& summary);
  ~CommandLine();

  /// The heading in --help of the options declared from now on.
  void section(const std::string& title);

  void flag(const std::string& name, bool& value, const std::string& help);
  void option(const std::string& name, std::string& value, const std::string& help);
  /// The name of a file. An empty one, as from a variable that was never set, is refused.
  void file(const std::string& name, std::string& value, const std::string& help);

  /// Number is int, Index or double. It is read as decimal, and must be finite.
  template <class Number>
  void option(const std::string& name, Number& value, Limits limits, const std::string& help);
  template <class Number>
  void option(const std::string& name, std::optional<Number>& value, Limits limits,
              const std::string& help);

  /// One of `choices`.
  void choice(const std::string& name, std::string& value, const std::vector<std::string>& choices,
              const std::string& help);
  /// An option of any other form, which --help shows as `form`. `parse` sees every occurrence.
  void custom(const std::string& name, const std::string& form, Parser parse,
              const std::string& help);
  /// Gives an option that takes a value a letter too, as getopt has them: -d 1000 or -d1000.
  void abbreviate(const std::string& name, char letter);
  /// An option of PRESTO's that this tool lacks. Giving it is a UsageError that states `reason`.
  void refuse(const std::string& name, const std::string& reason);
  /// An option that has no effect in PRESTO either. It takes a value if it has a `form`.
  void ignore(const std::string& name, const std::string& form = {});

  /// The arguments that are not options. Only with this call may there be any.
  void operands(const std::string& form, std::vector<std::string>& values, const std::string& help);

  /// Returns the text to print instead of running, for --help and --version. Throws UsageError.
  std::optional<std::string> parse(const std::vector<std::string>& arguments);

  /// After parse(): whether the user gave an option.
  bool given(const std::string& name) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Reads a size such as 512M, 8G or 1.5GiB, in powers of 1024. Throws UsageError.
Index parse_bytes(const std::string& text);

}  // namespace stretto
