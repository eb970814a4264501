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
  /// A minus or a space, then the value rounded at the last of the error's one or two digits, which
  /// follow in brackets: 2345.250(63), 20.0(1.0), 5.85(49)x10^3. With no finite error: 0.50(inf).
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

/// A cell as read: (mantissa +- mantissa_error) * 10^exponent.
struct FieldValue {
  double mantissa = 0.0;
  std::optional<double> mantissa_error;  ///< Absent if there is none, or PRESTO has cut it.
  std::optional<int> exponent = 0;       ///< Absent if PRESTO has cut it.

  /// NaN without the exponent.
  double value() const;
};

/// Reads any form of Cell, even one cut on the right, if it begins with a finite number.
std::optional<FieldValue> parse_field(std::string_view text);

}  // namespace stretto
