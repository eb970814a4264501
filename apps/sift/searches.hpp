// From the files on sift's command line to the searches that they stand for.
#pragma once

#include <vector>

#include "common/cli/tool.hpp"
#include "stretto/accel/searched_series.hpp"

namespace stretto {

struct Searches {
  std::vector<Path> files;  ///< [series]: its ACCEL file, or the .inf of a DM that has none.
  std::vector<SearchedSeries> series;
};

/// Reads each search once, by however many of its files it is named, in the order of their names.
/// Reports the inputs that it cannot read, and goes on; it returns no search only if it reported
/// some.
///
/// PRESTO writes no ACCEL file for a DM without candidates. With `add_unlisted_dms`, the .inf files
/// beside its ACCEL files stand for such DMs.
Searches read_searches(Tool& tool, bool add_unlisted_dms, int threads);

}  // namespace stretto
