#include "timing/parameter_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "stretto/formats/base/text.hpp"

namespace stretto {

std::string_view without_error(std::string_view text) {
  return text.ends_with(')') ? text.substr(0, text.find('(')) : text;
}

bool is_unknown(std::string_view text) {
  return text.find_first_not_of("*-") == std::string_view::npos || lower_case(text) == "nan" ||
         lower_case(text) == "n/a";
}

std::optional<long double> parse_value(std::string_view text) {
  std::string number = lower_case(trim(without_error(text)));
  std::ranges::replace(number, 'd', 'e');
  const std::optional<double> rough = parse_real(number);
  if (!rough) {
    return std::nullopt;
  }
  long double value = *rough;
  std::from_chars(number.data() + (number.starts_with('+') ? 1 : 0), number.data() + number.size(),
                  value);
  return value;
}

const Parameter* ParameterReader::find(std::string_view key) const {
  const auto found = parameters_.values.find(key);
  return found == parameters_.values.end() || is_unknown(found->second.text) ? nullptr
                                                                             : &found->second;
}

std::optional<long double> ParameterReader::precise(std::string_view key, std::string_view what,
                                                    double low, double high) const {
  const Parameter* parameter = find(key);
  if (parameter == nullptr) {
    return std::nullopt;
  }
  const long double value = parse_value(parameter->text).value_or(NAN) * parameter->unit;
  if (const auto rough = static_cast<double>(value); !(rough >= low && rough <= high)) {
    refuse(*parameter, what);
  }
  return value;
}

std::optional<double> ParameterReader::number(std::string_view key, std::string_view what,
                                              double low, double high) const {
  const std::optional<long double> value = precise(key, what, low, high);
  return value ? std::optional(static_cast<double>(*value)) : std::nullopt;
}

void ParameterReader::refuse(const Parameter& parameter, std::string_view what) const {
  throw InputError(origin_, fmt::format("line {}: '{}' is not {}", parameter.line,
                                        printable(parameter.text.substr(0, kMaxQuoteBytes)), what));
}

}  // namespace stretto
