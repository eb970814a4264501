// What the title of a column in a table of pulsars means.
#pragma once

#include <string_view>

namespace stretto {

struct ColumnMeaning {
  /// The key that an ephemeris has for it, or empty for a column that is not read. Beside those,
  /// "rajd" is in degrees, "ra" has no stated unit, and "freq" is any frequency.
  std::string_view key = {};
  double unit = 1.0;  ///< See Parameter.
  /// The title goes on with something that is not a unit of the key's, as DM_err and P_b do.
  bool is_doubtful = false;

  friend bool operator==(const ColumnMeaning&, const ColumnMeaning&) = default;
};

/// For a title with any unit, such as "P0 (ms)", "ra_deg" or "DM [pc/cc]".
ColumnMeaning meaning_of_title(std::string_view title);

}  // namespace stretto
