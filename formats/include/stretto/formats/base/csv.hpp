// Tables for spreadsheets.
#pragma once

#include <span>
#include <string>
#include <variant>

#include "stretto/base/types.hpp"

namespace stretto {

/// A value of a table. The first kind is a blank.
using TableCell = std::variant<std::monostate, bool, Index, double, std::string>;

/// A blank if the number is not finite.
TableCell number_cell(double value);

/// Numbers read back exactly. Text that a spreadsheet would run gets an apostrophe before it.
void append_csv_row(std::string& text, std::span<const TableCell> cells);

}  // namespace stretto
