// Stores upper bounds on the (r, z) plane of powers: one PowerCode per half bin per row of ZRows.
#pragma once

#include "accel/power_code.hpp"
#include "stretto/accel/plane_tiling.hpp"

namespace stretto::cpu {

/// Harmonics are summed over aligned blocks of this many peak windows.
inline constexpr int kBlockWindows = 8;
inline constexpr int kBlockHalfBins = kBlockWindows * kPeakWindowHalfBins;

/// A PlaneStrip in memory, widened to hold every bin read by a block that overlaps its tile.
struct StoredStrip {
  StoredStrip(const PlaneStrip& strip, const ZRows& z_rows, std::uint8_t* memory);

  Index bytes() const { return rows.size() * stride; }
  std::uint8_t* at(Index row, Index half_bin) const {
    return codes + (row - rows.begin) * stride + (half_bin - 2 * bins.begin);
  }

  Range bins;
  Range rows;
  Index stride;
  std::uint8_t* codes;
};

/// Computes and holds one tile of the plane at a time.
class PowerUpperBounds {
 public:
  /// The tiles use at most `budget_bytes`.
  PowerUpperBounds(const Context& context, const AccelPlan& plan, const ZRows& rows,
                   Index budget_bytes);

  /// The memory needed in addition to the tiles.
  static Index fixed_bytes(const AccelPlan& plan, const ZRows& rows, int threads);
  static StripBytes strip_bytes(const ZRows& rows);

  const PowerCode& code() const { return code_; }
  const std::vector<PlaneTile>& tiles() const { return tiles_; }

  /// `tile` is one of tiles().
  void fill(const PlaneTile& tile, std::span<const Complex> normalised);

  /// The strip of the current tile that the sums at `w_index` read for the fraction k / harmonics.
  const StoredStrip& strip_of_harmonic(int k, int w_index) const {
    return strips_[filled_->strip_of_harmonic(k, w_index)];
  }

 private:
  ZRows rows_;
  PowerCode code_;
  Correlation correlation_;
  std::vector<PlaneTile> tiles_;
  Array<std::uint8_t> memory_;
  std::vector<StoredStrip> strips_;
  const PlaneTile* filled_ = nullptr;
};

}  // namespace stretto::cpu
