#include "common/cli/command_line.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cmath>
#include <map>
#include <type_traits>

#include "stretto/base/error.hpp"
#include "stretto/formats/base/text.hpp"
#include "stretto/version.hpp"

namespace stretto {
namespace {

template <class Number>
Number parse_within(const std::string& text, CommandLine::Limits limits) {
  const std::optional<double> value = parse_real(text);
  if (!value || (std::is_integral_v<Number> && *value != std::floor(*value))) {
    throw UsageError(
        fmt::format("'{}' is not a {}number", text, std::is_integral_v<Number> ? "whole " : ""));
  }
  if (*value < limits.low || *value > limits.high) {
    throw UsageError(fmt::format("{} is outside {:g} to {:g}", text, limits.low, limits.high));
  }
  return static_cast<Number>(*value);
}

template <class Number>
const char* form_of() {
  return std::is_integral_v<Number> ? "N" : "X";
}

}  // namespace

struct CommandLine::State {
  CLI::App app;
  std::string section = "Options";
  std::map<std::string, std::string> refusals;
  std::map<char, std::string> letters;  // Maps a one-letter option to its long name.
  std::vector<std::string>* operands = nullptr;

  /// Collects the operands, and returns the options in the form that CLI11 expects: two dashes,
  /// each value as a separate word, and in reverse order.
  std::vector<std::string> translate(const std::vector<std::string>& arguments);
  /// Appends the option at arguments[at] and its value to `words`. Returns the number of arguments
  /// consumed.
  std::size_t translate_option(const std::vector<std::string>& arguments, std::size_t at,
                               std::vector<std::string>& words);
};

std::vector<std::string> CommandLine::State::translate(const std::vector<std::string>& arguments) {
  std::vector<std::string> words;
  bool options_ended = false;
  for (std::size_t at = 0; at < arguments.size();) {
    const std::string& argument = arguments[at];
    if (!options_ended && argument == "--") {
      options_ended = true;
      ++at;
    } else if (!options_ended && argument.size() > 1 && argument[0] == '-') {
      at += translate_option(arguments, at, words);
    } else if (operands != nullptr) {
      operands->push_back(arguments[at++]);
    } else {
      throw UsageError(fmt::format("unexpected argument '{}'", argument));
    }
  }
  std::reverse(words.begin(), words.end());
  return words;
}

std::size_t CommandLine::State::translate_option(const std::vector<std::string>& arguments,
                                                 std::size_t at, std::vector<std::string>& words) {
  const std::string& argument = arguments[at];
  const std::size_t equals = argument.find('=');
  const std::string typed = argument.substr(0, equals);
  const std::string name = typed == "-h" ? "help" : typed.substr(typed.starts_with("--") ? 2 : 1);
  if (const auto refusal = refusals.find(name); refusal != refusals.end()) {
    throw UsageError(fmt::format("{} is not supported: {}", typed, refusal->second));
  }
  const CLI::Option* option = app.get_option_no_throw("--" + name);
  if (const auto letter = letters.find(argument[1]); option == nullptr && letter != letters.end()) {
    const std::string value = argument.substr(equals == 2 ? 3 : 2);
    if (value.empty() && (equals == 2 || at + 1 == arguments.size())) {
      throw UsageError(typed + " needs a value");
    }
    words.push_back("--" + letter->second);
    words.push_back(value.empty() ? arguments[at + 1] : value);
    return value.empty() ? 2 : 1;
  }
  if (option == nullptr) {
    throw UsageError(fmt::format("unknown option {}; see --help", typed));
  }
  words.push_back("--" + name);
  const bool joined = equals != std::string::npos;
  if (option->get_items_expected_max() == 0) {
    if (joined) {
      throw UsageError(typed + " takes no value");
    }
    return 1;
  }
  if (!joined && at + 1 == arguments.size()) {
    throw UsageError(typed + " needs a value");
  }
  words.push_back(joined ? argument.substr(equals + 1) : arguments[at + 1]);
  return joined ? 1 : 2;
}

CommandLine::CommandLine(const std::string& tool, const std::string& summary)
    : state_(std::make_unique<State>()) {
  CLI::App& app = state_->app;
  app.name(tool)->description(summary);
  app.footer("Options take one dash or two. See also: man " + tool);
  app.set_help_flag("--help", "Print this help")->group("General");
  app.set_version_flag("--version", fmt::format("{} (Stretto) {}", tool, kVersion),
                       "Print the version")
      ->group("General");
  app.get_formatter()->column_width(28);
}

CommandLine::~CommandLine() = default;

void CommandLine::section(const std::string& title) {
  state_->section = title;
}

void CommandLine::flag(const std::string& name, bool& value, const std::string& help) {
  const auto set = [&value] { value = true; };
  state_->app.add_flag_callback("--" + name, set, help)->group(state_->section);
}

void CommandLine::off_flag(const std::string& name, bool& value, const std::string& help) {
  const auto clear = [&value] { value = false; };
  state_->app.add_flag_callback("--" + name, clear, help)->group(state_->section);
}

void CommandLine::flag(const std::string& name, const std::string& help) {
  state_->app.add_flag("--" + name, help)->group(state_->section);
}

void CommandLine::custom(const std::string& name, const std::string& form, Parser parse,
                         const std::string& help) {
  const auto parse_all = [name, parse = std::move(parse)](const CLI::results_t& texts) {
    try {
      std::for_each(texts.begin(), texts.end(), parse);
    } catch (const UsageError& error) {
      throw UsageError(fmt::format("-{}: {}", name, error.what()));
    }
    return true;
  };
  state_->app.add_option("--" + name, CLI::callback_t(parse_all), help)
      ->option_text(form)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
      ->group(state_->section);
}

void CommandLine::option(const std::string& name, std::string& value, const std::string& help) {
  custom(
      name, "TEXT", [&value](const std::string& text) { value = text; },
      value.empty() ? help : fmt::format("{} [{}]", help, value));
}

void CommandLine::option(const std::string& name, std::optional<std::string>& value,
                         const std::string& help) {
  const auto parse = [&value](const std::string& text) { value = text; };
  custom(name, "TEXT", parse, help);
}

void CommandLine::file(const std::string& name, std::string& value, const std::string& help) {
  const auto parse = [&value](const std::string& text) {
    if (text.empty()) {
      throw UsageError("needs the name of a file");
    }
    value = text;
  };
  custom(name, "FILE", parse, help);
}

template <class Number>
void CommandLine::option(const std::string& name, Number& value, Limits limits,
                         const std::string& help) {
  custom(
      name, form_of<Number>(),
      [&value, limits](const std::string& text) { value = parse_within<Number>(text, limits); },
      fmt::format("{} [{}]", help, value));
}

template <class Number>
void CommandLine::option(const std::string& name, std::optional<Number>& value, Limits limits,
                         const std::string& help) {
  custom(
      name, form_of<Number>(),
      [&value, limits](const std::string& text) { value = parse_within<Number>(text, limits); },
      help);
}

template void CommandLine::option(const std::string&, int&, Limits, const std::string&);
template void CommandLine::option(const std::string&, Index&, Limits, const std::string&);
template void CommandLine::option(const std::string&, double&, Limits, const std::string&);
template void CommandLine::option(const std::string&, std::optional<int>&, Limits,
                                  const std::string&);
template void CommandLine::option(const std::string&, std::optional<Index>&, Limits,
                                  const std::string&);
template void CommandLine::option(const std::string&, std::optional<double>&, Limits,
                                  const std::string&);

void CommandLine::choice(const std::string& name, std::string& value,
                         const std::vector<std::string>& choices, const std::string& help) {
  const auto parse = [&value, choices](const std::string& text) {
    if (std::find(choices.begin(), choices.end(), text) == choices.end()) {
      throw UsageError(fmt::format("'{}' is not one of {}", text, fmt::join(choices, ", ")));
    }
    value = text;
  };
  custom(name, fmt::format("{}", fmt::join(choices, "|")), parse,
         value.empty() ? help : fmt::format("{} [{}]", help, value));
}

void CommandLine::abbreviate(const std::string& name, char letter) {
  state_->letters[letter] = name;
  CLI::Option* option = state_->app.get_option("--" + name);
  option->option_text(fmt::format("or -{} {}", letter, option->get_option_text()));
}

void CommandLine::refuse(std::initializer_list<const char*> names, const std::string& reason) {
  for (const char* name : names) {
    state_->refusals[name] = reason;
  }
}

void CommandLine::ignore(const std::string& name, const std::string& form) {
  const std::string help = "No effect, as in PRESTO";
  if (form.empty()) {
    flag(name, help);
  } else {
    custom(
        name, form, [](const std::string&) {}, help);
  }
}

void CommandLine::operands(const std::string& form, std::vector<std::string>& values,
                           const std::string& help) {
  state_->operands = &values;
  // CLI11 only lists the operands in --help. translate() collects them, because CLI11 would parse a
  // file name such as "[a,b]" as a list.
  state_->app.add_option(form, CLI::callback_t(), help)->expected(-1)->option_text(" ");
}

std::optional<std::string> CommandLine::parse(const std::vector<std::string>& arguments) {
  try {
    state_->app.parse(state_->translate(arguments));
  } catch (const CLI::CallForHelp&) {
    return state_->app.help();
  } catch (const CLI::CallForVersion& version) {
    return fmt::format("{}\n", version.what());
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }
  return std::nullopt;
}

bool CommandLine::given(const std::string& name) const {
  const CLI::Option* option = state_->app.get_option_no_throw("--" + name);
  return option != nullptr && option->count() > 0;
}

void CommandLine::check_exclusive(const std::string& first, const std::string& second) const {
  if (given(first.substr(first.find_first_not_of('-'))) &&
      given(second.substr(second.find_first_not_of('-')))) {
    throw UsageError(fmt::format("{} and {} exclude each other", first, second));
  }
}

Index parse_bytes(const std::string& text) {
  std::string rest = lower_case(text);
  if (rest.ends_with('b')) {
    rest.resize(rest.size() - (rest.ends_with("ib") ? 2 : 1));
  }
  const std::size_t unit =
      rest.empty() ? std::string_view::npos : std::string_view("kmgt").find(rest.back());
  int exponent = 0;
  if (unit != std::string_view::npos) {
    exponent = 10 * static_cast<int>(unit + 1);
    rest.pop_back();
  }
  const double bytes = std::ldexp(parse_real(rest).value_or(0.0), exponent);
  if (bytes < 1.0 || bytes > 0x1p60) {
    throw UsageError(fmt::format("'{}' is not a size such as 512M or 8G", text));
  }
  return static_cast<Index>(bytes);
}

}  // namespace stretto
