// The hidden names of unfinished outputs. A name identifies the node and process that own the file,
// so a later run can tell a killed run's files from a live run's. File locks would not do: on many
// cluster file systems they are missing, or work on one node only.
#pragma once

#include "stretto/formats/base/file.hpp"

namespace stretto {

/// A new name of the form .stretto-NODE-PID-RANDOM.part. Only one thread may call this at a time.
std::string new_part_name();

/// Removes the .part files of processes on this node that have ended. A process on another node
/// cannot be checked, so its files are removed once none of them has changed for a week.
void remove_abandoned_parts(const Path& folder);

}  // namespace stretto
