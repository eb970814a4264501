#pragma once

#include <string>
#include <vector>

#include "library/beam/beam.hpp"

namespace stretto {

/// All that decides the content of a pass: the data, and each step's method and settings. Sifting,
/// folding and the machine are left out, so they may change between runs. Throws InputError.
std::vector<Method> identify_search(const Beam& beam, const RawOverrides& overrides);

/// Of the mask and its statistics; "none" without one.
std::string mask_digest(const CleaningSettings& cleaning);

}  // namespace stretto
