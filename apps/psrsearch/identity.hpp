// What makes one search another's equal, so that it may take over that one's passes.
#pragma once

#include <vector>

#include "psrsearch/beam.hpp"
#include "stretto/formats/base/detail.hpp"

namespace stretto {

/// The data, and all the settings that bear on a pass. Call it before Beam::use_mask().
///
/// Stored searches are held against these. So a name and the form of its value never change, and a
/// new setting is listed only when it is not at its default.
std::vector<Detail> identify_search(const Beam& beam, const RawOverrides& overrides);

/// Of the mask and the levels that replace what it masks, or "none".
std::string mask_digest(const CleaningSettings& cleaning);

}  // namespace stretto
