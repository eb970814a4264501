#pragma once

#include <span>
#include <string>

#include "library/beam/beam.hpp"

namespace stretto {

/// Describes the search plan and its needs on these devices, as "label = value" lines. It adds
/// rough estimates for a GPU node, which do not depend on the machine that prints them. Throws
/// DeviceError if the search does not fit in memory.
std::string describe_run(const BeamConfig& config, const Beam& beam,
                         std::span<const Resources> devices);

}  // namespace stretto
