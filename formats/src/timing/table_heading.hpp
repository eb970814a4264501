// The heading of a table of pulsars, which says which column holds each quantity.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "stretto/formats/timing/par_file.hpp"
#include "timing/column_title.hpp"
#include "timing/line_fields.hpp"

namespace stretto {

/// It throws InputError without the file and line, which the caller adds.
class TableHeading {
 public:
  /// The default for a table with no heading: name, period, DM, and optionally RA and Dec.
  TableHeading();

  /// Returns nullopt unless `line` has titles for a period or frequency and one more quantity. The
  /// line may be a comment. `is_ruled` says that dashes precede it, as in psrcat's tables.
  static std::optional<TableHeading> parse(std::string_view line, bool is_ruled);

  /// If `line` is the line of units under the titles, adds them to the titles and returns true.
  bool take_units(std::string_view line);

  /// Whether a comment is the heading of `row`, and not a sentence that mentions periods.
  bool is_heading_of(std::string_view row) const;

  /// Throws if it cannot tell which column has the name, the period, the DM or the position.
  void check() const;

  PulsarParameters read_row(std::string_view row, Index line_number) const;

 private:
  TableHeading(std::string_view line, char separator, bool is_ruled);

  void interpret_titles();
  bool has(std::string_view keys) const;
  bool has_default_order() const;
  std::optional<LineFields> fields_of(std::string_view row) const;
  std::optional<LineFields> fit_to_titles(LineFields fields) const;
  std::optional<LineFields> fields_of_ruled(LineFields words) const;
  std::optional<LineFields> fields_under_titles(const LineFields& words) const;

  char separator_;  // A space stands for any white space.
  bool is_ruled_;
  LineFields titles_;
  std::vector<ColumnMeaning> columns_;  // [title]
};

}  // namespace stretto
