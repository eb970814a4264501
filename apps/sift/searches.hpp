// From the files on sift's command line to the searches that they stand for.
#pragma once

#include <vector>

#include "common/cli/tool.hpp"
#include "stretto/candidates/candidate_list.hpp"

namespace stretto {

/// Reads each search once, by however many of its files it is named, in the order of their names.
/// Reports the inputs that it cannot read, and goes on; it returns no search only if it reported
/// some. Throws InputError if the searches are not of one observation.
///
/// PRESTO writes no ACCEL file for a DM without candidates. With `add_unlisted_dms`, the .inf files
/// beside its ACCEL files stand for such DMs.
CandidateList read_searches(Tool& tool, bool add_unlisted_dms, int threads);

}  // namespace stretto
