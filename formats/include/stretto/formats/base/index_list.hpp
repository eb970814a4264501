// Lists of channels or intervals, as -ignorechan, -zapchan and -zapints take them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "stretto/base/types.hpp"

namespace stretto {

/// The indices below `count` that `list` selects, ascending and each once. Its items, with commas
/// or spaces between, are `n`, `lo:hi` or `lo:hi:step`: decimal, from 0, and with hi included. An
/// empty lo or hi means the first or the last, and hi is cut to fit. Throws UsageError, naming
/// `option`, if an item is malformed or selects nothing.
std::vector<Index> parse_index_list(std::string_view list, Index count, const std::string& option);

/// The same, but an `argument` that does not look like a list names a file, whose lines are lists
/// or blank. A '#' starts a comment. A fault in the file is an InputError.
std::vector<Index> read_index_list(const std::string& argument, Index count,
                                   const std::string& option);

}  // namespace stretto
