#pragma once

#include <vector>

#include "accel/correlation.hpp"

namespace stretto::gpu {

inline constexpr int kShortSegment = 1024;
inline constexpr int kLongSegment = 4096;

/// Splits the templates at one w into the bands that make the fused method fastest: narrow
/// templates need less overlap, but each band repeats the forward FFTs. A nonzero `length` is the
/// tuned segment length, which applies only to bands with lead <= kShortSegment / 8.
std::vector<Band> plan_fused_bands(int max_z_index, int w_index, Index length);

}  // namespace stretto::gpu
