#include "stretto/plane_tiling.hpp"

#include "stretto/error.hpp"

namespace stretto {

PlaneTile make_plane_tile(const AccelPlan& plan, Range cells) {
  const int harmonics = plan.settings.harmonics;
  PlaneTile tile{cells, {}, {}};
  for (int k = 1; k <= harmonics; ++k) {
    const PlaneStrip needed{{subharmonic(cells.begin * kCellHalfBins, k, harmonics) / 2,
                             subharmonic(cells.end * kCellHalfBins - 1, k, harmonics) / 2 + 1},
                            static_cast<int>(subharmonic(plan.max_z_index(), k, harmonics))};
    if (tile.strips.empty() || needed.bins.begin > tile.strips.back().bins.end) {
      tile.strips.push_back(needed);
    } else {
      tile.strips.back().bins.end = needed.bins.end;
      tile.strips.back().max_z_index = needed.max_z_index;
    }
    tile.strip_of_harmonic.push_back(static_cast<int>(tile.strips.size()) - 1);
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
  const Range cells = plan.cells();
  std::vector<PlaneTile> tiles;
  for (Index first = cells.begin; first < cells.end; first = tiles.back().cells.end) {
    const auto fits = [&](Index end) {
      return tile_bytes(make_plane_tile(plan, {first, end}), strip_bytes) <= budget_bytes;
    };
    // With padded strips, one merged strip can be smaller than a single cell's several.
    if (!fits(cells.end) && !fits(first + 1)) {
      throw DeviceError("too little memory for even the smallest piece of the search");
    }
    Index good = fits(cells.end) ? cells.end : first + 1;
    for (Index bad = cells.end; bad - good > 1;) {
      const Index middle = good + (bad - good) / 2;
      (fits(middle) ? good : bad) = middle;
    }
    tiles.push_back(make_plane_tile(plan, {first, good}));
  }
  return tiles;
}

}  // namespace stretto
