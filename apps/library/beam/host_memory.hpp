// Estimates for a beam with heavy interference.
#pragma once

#include "library/beam/beam.hpp"

namespace stretto {

/// The results of one trial DM, in memory or on disk.
inline constexpr Index kTrialBytes = 200'000;

/// The host memory that a run needs, apart from the backend's budget and any cache of the raw data.
Index other_host_bytes(const BeamConfig& config, const Beam& beam);

}  // namespace stretto
