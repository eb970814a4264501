// Splits the lines of a table into fields.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "stretto/base/types.hpp"

namespace stretto {

/// A title or a value, and its position in the line.
struct LineField {
  std::string text;
  Range place = {};  ///< Set only if white space separates the fields.
};

using LineFields = std::vector<LineField>;

/// A field is taken as a unit if it opens with a bracket.
bool is_unit(const LineField& field);

/// Splits CSV: a quoted field may hold separators and doubled quotes.
LineFields split_csv(std::string_view line, char separator);

LineFields split_at_spaces(std::string_view line);
/// As split_at_spaces(), but a unit in brackets, such as (cm^-3 pc), is one field.
LineFields split_outside_brackets(std::string_view line);
/// As split_outside_brackets(), but each unit is joined to the title before it.
LineFields split_titles(std::string_view line);

/// A separator that is a space stands for any white space.
LineFields split_fields(std::string_view line, char separator);

}  // namespace stretto
