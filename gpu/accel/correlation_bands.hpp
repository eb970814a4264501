#pragma once

#include <vector>

#include "accel/correlation.hpp"

namespace stretto::gpu {

inline constexpr int kShortSegment = 1024;
inline constexpr int kLongSegment = 4096;

/// Splits a layer into the bands that the fused method gets through soonest: narrow templates waste
/// less of a segment on overlap, but each band transforms the spectrum anew. `length`, unless it is
/// 0, is the segment length for templates no wider than those on which it is tuned.
std::vector<Band> plan_fused_bands(int max_z_index, int w_index, Index length);

}  // namespace stretto::gpu
