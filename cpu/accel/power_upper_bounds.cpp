#include "accel/power_upper_bounds.hpp"

#include <algorithm>

namespace stretto::cpu {
namespace {

Range stored_bins(Range bins) {
  constexpr Index kGrid = Correlation::kGridBins;
  constexpr Index kSpare = (kBlockHalfBins + kPeakWindowHalfBins) / 2;
  return {std::max<Index>(bins.begin - kSpare, 0) / kGrid * kGrid,
          round_up(bins.end + kSpare, kGrid)};
}

}  // namespace

// The stride is an odd number of cache lines, which spreads a column over all the cache's sets.
StoredStrip::StoredStrip(const PlaneStrip& strip, const ZRows& z_rows, std::uint8_t* memory)
    : bins(stored_bins(strip.bins)),
      rows(z_rows.within(strip.max_z_index)),
      stride(2 * bins.size() + kAlignment),
      codes(memory) {}

PowerUpperBounds::PowerUpperBounds(const Context& context, const AccelPlan& plan, const ZRows& rows,
                                   Index budget_bytes)
    : rows_(rows),
      code_(std::ranges::max(plan.thresholds)),
      correlation_(context, *plan.bank, rows),
      tiles_(tile_plane(plan, budget_bytes, strip_bytes(rows))) {
  Index largest = 0;
  for (const PlaneTile& tile : tiles_) {
    largest = std::max(largest, tile_bytes(tile, strip_bytes(rows)));
  }
  memory_ = Array<std::uint8_t>(context.ledger, largest);
  touch_pages(std::as_writable_bytes(memory_.span()), context.threads);
}

Index PowerUpperBounds::fixed_bytes(const AccelPlan& plan, const ZRows& rows, int threads) {
  return Correlation::bytes(rows, plan.max_w_index(), threads);
}

StripBytes PowerUpperBounds::strip_bytes(const ZRows& rows) {
  return [rows](const PlaneStrip& strip) { return StoredStrip(strip, rows, nullptr).bytes(); };
}

void PowerUpperBounds::fill(const PlaneTile& tile, std::span<const Complex> normalised) {
  filled_ = &tile;
  strips_.clear();
  std::uint8_t* unused = memory_.data();
  for (const PlaneStrip& wanted : tile.strips) {
    const StoredStrip& strip = strips_.emplace_back(wanted, rows_, unused);
    unused += strip.bytes();
    correlation_.run(normalised, strip.bins, wanted.w_index, strip.rows, {0, 2},
                     [&](const RowPowers& piece) {
                       code_.encode(piece, strip.at(piece.row, 2 * piece.bins.begin));
                     });
  }
}

}  // namespace stretto::cpu
