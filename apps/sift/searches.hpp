// Reads the searches that the files on sift's command line belong to.
#pragma once

#include "common/cli/tool.hpp"
#include "stretto/candidates/candidate_list.hpp"

namespace stretto {

/// Reads the searches in order of name, each once even if several of its files are given. An
/// unreadable input is reported and skipped, so an empty result means that errors were reported.
/// Throws InputError if the searches are not all from one observation.
///
/// PRESTO writes no ACCEL file for a DM without candidates. With `add_unlisted_dms`, each extra
/// .inf beside its ACCEL files counts as such a DM.
CandidateList read_searches(Tool& tool, bool add_unlisted_dms, int threads);

}  // namespace stretto
