// The heading of a table of pulsars, which says where a row has each quantity.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "stretto/formats/timing/par_file.hpp"
#include "timing/column_title.hpp"
#include "timing/table_cells.hpp"

namespace stretto {

/// Its errors are InputErrors with the cause alone.
class TableHeading {
 public:
  /// That of a table without one: name, period, DM, and perhaps RA and Dec.
  TableHeading();

  /// There is none unless `line` titles a period or a frequency, and one quantity more. It may be
  /// a comment. `is_ruled` says that a line of dashes stands above it, as in psrcat's tables.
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
  bool has_usual_order() const;
  std::optional<Cells> cells_of(std::string_view row) const;
  std::optional<Cells> fit_to_titles(Cells cells) const;
  std::optional<Cells> cells_of_ruled(Cells words) const;
  std::optional<Cells> cells_under_titles(const Cells& words) const;

  char separator_;  // A space stands for any white space.
  bool is_ruled_;
  Cells titles_;
  std::vector<ColumnMeaning> columns_;  // [title]
};

}  // namespace stretto
