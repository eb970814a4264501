// Cuts the plane of powers into pieces that fit a memory budget.
#pragma once

#include <functional>
#include <vector>

#include "stretto/accel/accel_plan.hpp"

namespace stretto {

/// One layer's powers at some bins and the half bin above each, for |z_index| <= max_z_index.
struct PlaneStrip {
  Range bins;
  int max_z_index = 0;
  int w_index = 0;
};

/// A range of peak windows, and the strips that their harmonic sums read. Harmonics whose bins
/// overlap share a strip, so a tile that starts near bin 0 has one strip per layer and computes
/// nothing twice.
struct PlaneTile {
  Range windows;
  std::vector<PlaneStrip> strips;
  int harmonics = 0;
  int max_w_index = 0;
  /// [the layer's w_index + max_w_index][k - 1]: into `strips`, or -1 if k never reads the layer.
  std::vector<int> strip_indices;

  /// Which of `strips` the sums at `w_index` read for the fraction k / harmonics.
  int strip_of_harmonic(int k, int w_index = 0) const {
    return strip_indices[(subharmonic(w_index, k, harmonics) + max_w_index) * harmonics + k - 1];
  }
};

using StripBytes = std::function<Index(const PlaneStrip&)>;

PlaneTile make_plane_tile(const AccelPlan& plan, Range windows);

Index tile_bytes(const PlaneTile& tile, const StripBytes& strip_bytes);

/// Covers plan.peak_windows() with the largest tiles that fit. Throws DeviceError if none does.
std::vector<PlaneTile> tile_plane(const AccelPlan& plan, Index budget_bytes,
                                  const StripBytes& strip_bytes);

}  // namespace stretto
