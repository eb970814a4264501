// The numbers in the tables of an ACCEL file. Thousands are written for each search, so none of
// this allocates or parses a format string.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "stretto/base/types.hpp"

namespace stretto {

class Field {
 public:
  /// As printf's %-4d.
  static Field count(Index value);
  /// As %.Nf, for no more than 9 decimals.
  static Field fixed(double value, int decimals);
  /// As %.3g.
  static Field three_figures(double value);
  /// Writes a minus or a space, the value, and its error in brackets. The error has one or two
  /// digits, and the value is rounded to match: 2345.250(63), 20.0(1.0), 5.85(49)x10^3. An error
  /// that is not finite gives 0.50(inf).
  static Field with_error(double value, double error, int error_digits);

  std::string_view text() const { return {chars_.data(), size_}; }

 private:
  void append(std::string_view text);
  template <class... Arguments>
  void append_number(Arguments... arguments);
  /// Appends digits / 10^decimals.
  void append_scaled(Index digits, int decimals);

  std::array<char, 328> chars_;  // Enough for the largest double, in full.
  std::size_t size_ = 0;
};

/// A parsed field: (mantissa +- mantissa_error) * 10^exponent.
struct FieldValue {
  double mantissa = 0.0;
  std::optional<double> mantissa_error;  ///< Absent if not given, or truncated by PRESTO.
  std::optional<int> exponent = 0;       ///< Absent if truncated by PRESTO.

  /// Returns NaN if the exponent is absent.
  double value() const;
};

/// Parses any form of Field that begins with a finite number, even if its end is cut off.
std::optional<FieldValue> parse_field(std::string_view text);

}  // namespace stretto
