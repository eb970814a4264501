// Splits the lines of a table into cells.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "stretto/base/types.hpp"

namespace stretto {

/// A title or a value, and the characters of its line that it takes.
struct TableCell {
  std::string text;
  Range place = {};  ///< Known only where white space parts the cells.
};

using Cells = std::vector<TableCell>;

/// Whether it opens with a bracket.
bool is_unit(const TableCell& cell);

/// As a spreadsheet saves them: a cell in quotes may hold a separator, and a quote that is doubled.
Cells split_at(std::string_view line, char separator);

Cells split_at_spaces(std::string_view line);
/// The same, except that a unit in brackets, such as (cm^-3 pc), is one cell.
Cells split_outside_brackets(std::string_view line);
/// The same again, with each unit joined to the title before it.
Cells split_titles(std::string_view line);

/// A separator that is a space stands for any white space.
Cells split_cells(std::string_view line, char separator);

}  // namespace stretto
