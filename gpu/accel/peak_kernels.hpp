// The two steps from one layer of a tile of bounds to its peaks. Both only queue their work.
#pragma once

#include "accel/correlation.hpp"
#include "stretto/accel/accel_plan.hpp"
#include "stretto/accel/peak.hpp"

namespace stretto::gpu {

/// A window and a level whose bounds pass the threshold.
struct Suspect {
  std::uint32_t window;  ///< Counted from the first of the batch.
  std::uint32_t level;
};

struct PeakCounts {
  std::uint32_t suspects;
  std::uint32_t peaks;
};

/// Both lists have room for every window and level of the batch, so nothing is ever dropped.
struct PeakBatch {
  Range windows;
  float thresholds[kMaxHarmonicLevels];
  PeakCounts* counts;  ///< Zero to begin with.
  Suspect* suspects;
  Peak* peaks;
};

/// Lists the suspects.
void screen_windows(const Stream& stream, const UpperBoundTile& tile, const PeakBatch& batch);

/// Finds each suspect's best point among `half_bins` exactly, and lists it if it passes.
void confirm_suspects(const Stream& stream, const UpperBoundTile& tile, const PeakBatch& batch,
                      const BankView& bank, DeviceRows<const Complex> normalised, Range half_bins,
                      int w_index);

}  // namespace stretto::gpu
