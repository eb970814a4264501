#pragma once

#include <memory>
#include <vector>

#include "library/beam/beam_config.hpp"

namespace stretto {

/// The searches that a configuration asks for. A new search is registered here. `observation` and
/// `track` are the beam's, and `threads` may be used for planning. Throws UsageError.
std::vector<std::shared_ptr<const Search>> make_searches(
    const BeamConfig& config, const RawData& raw, Index dms, const Observation& observation,
    const std::optional<BarycentricTrack>& track, int threads);

}  // namespace stretto
