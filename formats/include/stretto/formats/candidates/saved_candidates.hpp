// Reading candidates in order to fold them. A fold needs the epoch, duration and frame of a
// candidate's own search, which PRESTO's files keep apart from the candidate or not at all.
#pragma once

#include <vector>

#include "stretto/formats/base/file.hpp"
#include "stretto/search/candidate.hpp"

namespace stretto {

/// Candidate `number`, from 1, of ROOT_ACCEL_ZMAX.cand. Its search is described by the ACCEL file
/// or its JSON or, if both are gone, by ROOT.inf. Throws InputError.
Candidate read_cand_entry(const Path& path, Index number, const WarningHandler& warn);

/// Reads the first `count` candidates of sift's list or JSON. If the list gives no epoch for one,
/// it is looked up in the JSON of the same name, and then in its ACCEL file. That may be beside the
/// list, in the current folder or in `other_folder`, or one level below any of them. Throws
/// InputError.
std::vector<Candidate> read_listed_candidates(const Path& path, Index count,
                                              const Path& other_folder);

}  // namespace stretto
