#include "base/table_field.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "stretto/formats/base/text.hpp"

namespace stretto {
namespace {

constexpr std::string_view kTimesTen = "x10^";
constexpr int kMinPlainExponent = -4;
constexpr int kMaxFigures = 16;
// Beyond these, scaling by a power of ten could leave the range of a double.
constexpr int kMaxExponent = 280;
constexpr double kMaxValue = 1e250;
constexpr double kMinValue = 1e-250;

double power_of_ten(int exponent) {
  static const auto table = [] {
    std::array<double, 2 * kMaxExponent + 1> powers{};
    for (int i = 0; i < std::ssize(powers); ++i) {
      powers[i] = std::pow(10.0, i - kMaxExponent);
    }
    return powers;
  }();
  return table[exponent + kMaxExponent];
}

/// floor(log10(value)), for a value from kMinValue to kMaxValue.
int leading_exponent(double value) {
  constexpr double kLog10Of2 = 0.30102999566398120;
  const int at_least = static_cast<int>(std::floor(std::ilogb(value) * kLog10Of2));
  return value >= power_of_ten(at_least + 1) ? at_least + 1 : at_least;
}

/// value / 10^exponent, rounded half up.
Index digits_down_to(double value, int exponent) {
  return std::llround(exponent < 0 ? value * power_of_ten(-exponent)
                                   : value / power_of_ten(exponent));
}

}  // namespace

void Field::append(std::string_view text) {
  size_ += text.copy(chars_.data() + size_, chars_.size() - size_);
}

template <class... Arguments>
void Field::append_number(Arguments... arguments) {
  char* const begin = chars_.data();
  size_ = std::to_chars(begin + size_, begin + chars_.size(), arguments...).ptr - begin;
}

void Field::append_scaled(Index digits, int decimals) {
  const std::size_t start = size_;
  // The digits are written last to first, and then reversed.
  for (int place = 0; digits > 0 || place <= decimals; ++place, digits /= 10) {
    if (place == decimals && place > 0) {
      chars_[size_++] = '.';
    }
    chars_[size_++] = static_cast<char>('0' + digits % 10);
  }
  std::reverse(chars_.begin() + start, chars_.begin() + size_);
}

Field Field::count(Index value) {
  Field field;
  field.append_number(value);
  while (field.size_ < 4) {
    field.append(" ");
  }
  return field;
}

Field Field::fixed(double value, int decimals) {
  Field field;
  // Integers print several times faster. Like printf, llrint rounds an exact half to even.
  if (const double scaled = std::abs(value) * power_of_ten(decimals); scaled < 1e12) {
    field.append(value < 0.0 ? "-" : "");
    field.append_scaled(std::llrint(scaled), decimals);
  } else {
    field.append_number(value, std::chars_format::fixed, decimals);
  }
  return field;
}

Field Field::three_figures(double value) {
  Field field;
  field.append_number(value, std::chars_format::general, 3);
  return field;
}

Field Field::with_error(double value, double error, int error_digits) {
  Field field;
  const double size = std::abs(value);
  field.append(value < 0.0 ? "-" : " ");
  if (!(size < kMaxValue && error > kMinValue && error < kMaxValue)) {
    field.append_number(size, std::chars_format::fixed, 2);
    field.append(error <= kMinValue ? "(0)" : "(inf)");
    return field;
  }
  // The exponents of ten of the first and last digits shown.
  int first = leading_exponent(std::max(size, error));
  int last = std::max(leading_exponent(error) - error_digits, first - kMaxFigures) + 1;
  if (digits_down_to(error, last) == (error_digits == 1 ? 10 : 100)) {
    first = std::max(first, last + error_digits);  // The error has rounded up to another digit.
    ++last;
  }
  const int exponent = last > 0 || first < kMinPlainExponent ? first : 0;
  const int decimals = exponent - last;
  const Index error_shown = digits_down_to(error, last);
  field.append_scaled(digits_down_to(size, last), decimals);
  field.append("(");
  field.append_scaled(error_shown, decimals == 1 && error_shown >= 10 ? 1 : 0);
  field.append(")");
  if (exponent != 0) {
    field.append(kTimesTen);
    field.append_number(exponent);
  }
  return field;
}

double FieldValue::value() const {
  return exponent ? mantissa * power_of_ten(*exponent) : std::numeric_limits<double>::quiet_NaN();
}

std::optional<FieldValue> parse_field(std::string_view text) {
  const std::size_t open = text.find('(');
  const std::string_view digits = text.substr(0, open);
  const std::optional<double> mantissa = parse_real(digits);
  if (!mantissa) {
    return std::nullopt;
  }
  FieldValue field;
  field.mantissa = *mantissa;
  const std::size_t close = text.find(')');
  if (open == std::string_view::npos || close == std::string_view::npos) {
    return field;
  }
  const std::string_view error = text.substr(open + 1, close - open - 1);
  const std::size_t point = digits.find('.');
  field.mantissa_error = parse_real(error);
  if (field.mantissa_error && point != std::string_view::npos &&
      error.find('.') == std::string_view::npos) {
    *field.mantissa_error *= std::pow(0.1, static_cast<double>(digits.size() - point - 1));
  }
  const std::string_view rest = text.substr(close + 1);
  if (rest.empty()) {
    return field;
  }
  if (kTimesTen.starts_with(rest) || rest == "x10^-") {
    field.exponent.reset();
    return field;
  }
  const std::optional<Index> exponent =
      rest.starts_with(kTimesTen) ? parse_integer(rest.substr(kTimesTen.size())) : std::nullopt;
  if (!exponent || *exponent < -kMaxExponent || *exponent > kMaxExponent) {
    return std::nullopt;
  }
  field.exponent = static_cast<int>(*exponent);
  return field;
}

}  // namespace stretto
