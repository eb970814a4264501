// What the title of a column in a table of pulsars means.
#pragma once

#include <string_view>

namespace stretto {

struct ColumnMeaning {
  /// The ephemeris key for the column, or empty if it is not read. There are three extra keys:
  /// "rajd" is an RA in degrees, "ra" has no stated unit, and "freq" is any frequency.
  std::string_view key = {};
  double unit = 1.0;  ///< See Parameter.
  /// The title continues with something other than a unit, as DM_err and P_b do.
  bool is_doubtful = false;

  friend bool operator==(const ColumnMeaning&, const ColumnMeaning&) = default;
};

/// Interprets a title and its unit, such as "P0 (ms)", "ra_deg" or "DM [pc/cc]".
ColumnMeaning meaning_of_title(std::string_view title);

}  // namespace stretto
