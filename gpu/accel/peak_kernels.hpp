// The two kernels that find the peaks at one w in a tile of bounds. Both calls only queue work.
#pragma once

#include "accel/correlation.hpp"
#include "stretto/accel/accel_plan.hpp"
#include "stretto/accel/peak.hpp"

namespace stretto::gpu {

/// The screen sums this many values of |z_index| at a time, called a run. It is a multiple of twice
/// the harmonics, so that every harmonic's run starts on a word, or else it covers the whole bank.
constexpr int run_length(int harmonics, bool one_quad) {
  return one_quad ? 2 : harmonics < 8 ? 16 : 2 * harmonics;
}

/// A peak window and a harmonic level at which a sum of upper bounds passes the threshold. Every
/// point that passes lies at one of its half bins, and in one of its runs.
struct FlaggedWindow {
  std::uint32_t window;     ///< Counted from the first of the batch.
  std::uint32_t runs;       ///< Bit i stands for runs i, i + 32, ...
  std::uint16_t half_bins;  ///< A bit for each.
  std::uint16_t level;
};

struct PeakCounts {
  std::uint32_t flagged;
  std::uint32_t peaks;
};

/// Both lists have room for every window and level of the batch, so nothing is ever dropped.
struct PeakBatch {
  Range windows;
  float thresholds[kMaxHarmonicLevels];
  PeakCounts* counts;  ///< The caller zeroes these first.
  FlaggedWindow* flagged;
  Peak* peaks;
};

/// Fills batch.flagged.
void screen_windows(const Stream& stream, const UpperBoundTile& tile, const PeakBatch& batch);

/// Finds each flagged window's exact best point in `half_bins`, and lists it if above threshold.
void confirm_peaks(const Stream& stream, const UpperBoundTile& tile, const PeakBatch& batch,
                   const BankView& bank, DeviceRows<const Complex> normalised, Range half_bins,
                   int w_index);

}  // namespace stretto::gpu
