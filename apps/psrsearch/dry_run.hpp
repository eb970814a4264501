#pragma once

#include <span>
#include <string>

#include "library/beam/beam.hpp"

namespace stretto {

/// The plan, and what searching this run's trials on these devices needs, as lines "label = value".
/// It also gives rough needs for a GPU node, which hold wherever it is run. Throws DeviceError if
/// the search does not fit.
std::string describe_run(const BeamConfig& config, const Beam& beam,
                         std::span<const Resources> devices);

}  // namespace stretto
