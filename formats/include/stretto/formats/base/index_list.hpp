// Lists of channels or intervals, as -ignorechan, -zapchan and -zapints take them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "stretto/base/types.hpp"

namespace stretto {

/// Returns the indices below `count` that `list` selects, ascending and without repeats. Commas or
/// spaces separate the items, which are `n`, `lo:hi` or `lo:hi:step`, in decimal, counted from 0,
/// with hi included. An empty lo or hi means the first or last index, and a hi beyond the last is
/// reduced. Throws UsageError, naming `option`, if an item is malformed or selects nothing.
std::vector<Index> parse_index_list(std::string_view list, Index count, const std::string& option);

/// As parse_index_list(), but if `argument` does not look like a list, it names a file with a list
/// on each line. A '#' starts a comment. A fault in the file is an InputError.
std::vector<Index> read_index_list(const std::string& argument, Index count,
                                   const std::string& option);

}  // namespace stretto
