// The noise level of a stretch of spectrum.
#pragma once

#include <span>

#include "stretto/base/types.hpp"

namespace stretto::cpu {

using MedianKey = std::int32_t;
inline constexpr Index kMedianPadding = 16;

/// How many keys of scratch median_level() needs.
constexpr Index median_scratch_size(Index bins) {
  return 2 * (bins + kMedianPadding);
}

/// Returns the median power divided by ln 2, which for noise is the mean power, or 0 for no bins.
double median_level(std::span<const Complex> bins, MedianKey* scratch);

}  // namespace stretto::cpu
