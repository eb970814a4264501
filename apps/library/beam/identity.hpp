#pragma once

#include <span>
#include <string>
#include <vector>

#include "library/beam/beam.hpp"

namespace stretto {

/// All that decides the content of a pass: the data, and each step's method and settings. Sifting,
/// folding and the machine are left out, so they may change between runs. Throws InputError.
std::vector<Method> identify_search(const Beam& beam, const RawOverrides& overrides);

/// The DM ranges of a stored search, from its steps and the DMs that it listed. Empty if the two do
/// not agree.
std::vector<DedispersionSettings> stored_dm_ranges(const std::vector<Method>& steps,
                                                   std::span<const double> dms);

/// Of the mask, its statistics and what full cleaning measured; "none" without them.
std::string cleaning_digest(const CleaningSettings& cleaning);

}  // namespace stretto
