// The hidden names of unfinished outputs. Each name says which process on which node owns the file,
// so that a later run can tell what a killed run left from what a live one is still writing. Locks
// could not tell: on many cluster file systems they are missing, or hold on one node only.
#pragma once

#include "stretto/formats/base/file.hpp"

namespace stretto {

/// A new name of the form .stretto-NODE-PID-RANDOM.part. Only one thread may call this at a time.
std::string new_part_name();

/// Removes the .part files of this node's processes that have ended. The processes of other nodes
/// cannot be seen, so a run's files are removed once it has written to none of them for a week.
void remove_abandoned_parts(const Path& folder);

}  // namespace stretto
