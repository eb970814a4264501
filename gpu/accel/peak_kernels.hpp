// The two kernels that find the peaks at one w in a tile of bounds. Both calls only queue work.
#pragma once

#include "accel/correlation.hpp"
#include "stretto/accel/accel_plan.hpp"
#include "stretto/accel/peak.hpp"

namespace stretto::gpu {

/// The screen sums this many values of |z_index| at a time, called a run. It is a multiple of twice
/// the harmonics, so that every harmonic's run starts on a word.
constexpr int run_length(int harmonics) {
  return harmonics < 8 ? 16 : 2 * harmonics;
}

/// A peak window and a harmonic level at which a sum of upper bounds passes the threshold. Every
/// point that passes lies at one of its half bins, and in one of its runs.
struct FlaggedWindow {
  std::uint32_t window;     ///< Counted from the first of the tile.
  std::uint32_t runs;       ///< Bit i stands for runs i, i + 32, ...
  std::uint16_t half_bins;  ///< A bit for each.
  std::uint16_t level;
};

struct PeakCounts {
  std::uint32_t flagged;
  std::uint32_t peaks;
};

/// The screen gives this many consecutive windows to a block.
inline constexpr Index kBlockWindows = 8;

/// Some blocks of a tile. Both lists have room for their every window and level, so nothing is
/// ever dropped.
struct PeakBatch {
  Range windows;                     ///< The tile's.
  Range turns;                       ///< The batch's places in block_order.
  const std::uint32_t* block_order;  ///< Null if the blocks come by frequency.
  float thresholds[kMaxHarmonicLevels];
  PeakCounts* counts;  ///< The caller zeroes these first.
  FlaggedWindow* flagged;
  Peak* peaks;
};

/// An order of the blocks in which those that read the same bounds run at about the same time.
std::vector<std::uint32_t> order_blocks(Range windows);

/// Fills batch.flagged.
void screen_windows(const Stream& stream, const UpperBoundTile& tile, const PeakBatch& batch);

/// Finds each flagged window's exact best point in `half_bins`, and lists it if above threshold.
void confirm_peaks(const Stream& stream, const UpperBoundTile& tile, const PeakBatch& batch,
                   const BankView& bank, DeviceRows<const Complex> normalised, Range half_bins,
                   int w_index);

}  // namespace stretto::gpu
