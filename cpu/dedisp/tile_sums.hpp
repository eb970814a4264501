// Dedisperses one tile of output.
#pragma once

#include "dedisp/channel_history.hpp"
#include "dedisp/tile_program.hpp"

namespace stretto::cpu {

/// The narrowest types that hold a plan's sums. A total over all channels always takes 32 bits.
struct SumStorage {
  SumStorage(const DedispersionPlan& plan, const DelayPatterns& patterns);

  Storage sample = Storage::f32;
  Storage partial = Storage::f32;  ///< A sum over one group, or over a batch of them.
  int max_groups = 32;             ///< The maximum number of groups in a batch.
};

struct TileJob {
  const DedispersionPlan& plan;
  const DelayPatterns& patterns;
  const ChannelHistory& history;
  const TileProgram::Block& block;
  Index position;            ///< The position of the tile's first sample in `history`.
  DeviceRows<float> series;  ///< The block's rows, and at most TileProgram::kSamples columns.
  std::byte* partials;       ///< Scratch for TileProgram::scratch_size() partial sums.
  std::byte* totals;         ///< Scratch: [trial][TileProgram::kSamples].
};

void sum_tile(const TileJob& job, const SumStorage& storage);

}  // namespace stretto::cpu
