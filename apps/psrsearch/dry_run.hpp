#pragma once

#include <span>
#include <string>

#include "psrsearch/beam.hpp"

namespace stretto {

/// The plan, and what searching `trials` of it on these devices needs, as lines "label = value".
/// It also gives rough needs for a GPU node, which hold wherever it is run. Throws DeviceError if
/// the search does not fit.
std::string describe_run(const Beam& beam, Range trials, std::span<const Resources> devices,
                         const RunOptions& options);

}  // namespace stretto
