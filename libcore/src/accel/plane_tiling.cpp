#include "stretto/accel/plane_tiling.hpp"

#include <cstdlib>

#include "stretto/base/error.hpp"

namespace stretto {
namespace {

void add_layer(PlaneTile& tile, int max_z_index, int w_index) {
  const int harmonics = tile.harmonics;
  const Range half_bins{tile.windows.begin * kPeakWindowHalfBins,
                        tile.windows.end * kPeakWindowHalfBins};
  for (int k = 1; k <= harmonics; ++k) {
    if (subharmonic(tile.max_w_index, k, harmonics) < std::abs(w_index)) {
      tile.strip_indices.push_back(-1);
      continue;
    }
    const PlaneStrip needed{{subharmonic(half_bins.begin, k, harmonics) / 2,
                             subharmonic(half_bins.end - 1, k, harmonics) / 2 + 1},
                            static_cast<int>(subharmonic(max_z_index, k, harmonics)),
                            w_index};
    if (tile.strips.empty() || tile.strips.back().w_index != w_index ||
        needed.bins.begin > tile.strips.back().bins.end) {
      tile.strips.push_back(needed);
    } else {
      tile.strips.back().bins.end = needed.bins.end;
      tile.strips.back().max_z_index = needed.max_z_index;
    }
    tile.strip_indices.push_back(static_cast<int>(tile.strips.size()) - 1);
  }
}

}  // namespace

PlaneTile make_plane_tile(const AccelPlan& plan, Range windows) {
  PlaneTile tile{windows, {}, plan.settings.harmonics, plan.max_w_index(), {}};
  for (int w_index = -tile.max_w_index; w_index <= tile.max_w_index; ++w_index) {
    add_layer(tile, plan.max_z_index(), w_index);
  }
  return tile;
}

Index tile_bytes(const PlaneTile& tile, const StripBytes& strip_bytes) {
  Index bytes = 0;
  for (const PlaneStrip& strip : tile.strips) {
    bytes += strip_bytes(strip);
  }
  return bytes;
}

std::vector<PlaneTile> tile_plane(const AccelPlan& plan, Index budget_bytes,
                                  const StripBytes& strip_bytes) {
  const Range windows = plan.peak_windows();
  std::vector<PlaneTile> tiles;
  for (Index first = windows.begin; first < windows.end; first = tiles.back().windows.end) {
    const auto fits = [&](Index end) {
      return tile_bytes(make_plane_tile(plan, {first, end}), strip_bytes) <= budget_bytes;
    };
    // Strips are padded, so one merged strip can be smaller than the strips of one peak window.
    if (!fits(windows.end) && !fits(first + 1)) {
      throw DeviceError("too little memory for even the smallest piece of the search");
    }
    Index good = fits(windows.end) ? windows.end : first + 1;
    for (Index bad = windows.end; bad - good > 1;) {
      const Index middle = good + (bad - good) / 2;
      (fits(middle) ? good : bad) = middle;
    }
    tiles.push_back(make_plane_tile(plan, {first, good}));
  }
  return tiles;
}

}  // namespace stretto
