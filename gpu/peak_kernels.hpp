// The two steps from one layer of a tile of bounds to its peaks. Both only queue their work.
#pragma once

#include "correlation.hpp"

namespace stretto::gpu {

inline constexpr int kMaxStages = 6;

/// A cell and a stage whose bounds pass the threshold.
struct Suspect {
  std::uint32_t cell;  ///< Counted from the first of the batch.
  std::uint32_t stage;
};

/// A Peak without its layer, which the host knows.
struct LayerPeak {
  Index half_bin = 0;
  std::int32_t z_index = 0;
  std::int32_t harmonics = 0;
  float power = 0.0F;
};

struct PeakCounts {
  std::uint32_t suspects;
  std::uint32_t peaks;
};

/// Both lists have room for every cell and stage of the batch, so nothing is ever dropped.
struct PeakBatch {
  Range cells;
  float thresholds[kMaxStages];
  PeakCounts* counts;  ///< Zero to begin with.
  Suspect* suspects;
  LayerPeak* peaks;
};

/// Lists the suspects.
void screen_cells(const Queue& queue, const BoundTile& tile, const PeakBatch& batch);

/// Finds each suspect's best point among `half_bins` exactly, and lists it if it passes.
void confirm_suspects(const Queue& queue, const BoundTile& tile, const PeakBatch& batch,
                      const BankView& bank, DeviceRows<const Complex> normalised, Range half_bins,
                      int w_index);

}  // namespace stretto::gpu
