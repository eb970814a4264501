// The kernels of the search for single pulses. Each function queues its work and does not wait.
// Every pointer is to memory that the device can address.
#pragma once

#include <span>

#include "backend/stream.hpp"
#include "stretto/single_pulse/pulse_finder.hpp"

namespace stretto::gpu {

/// See PulseFinder::fit_blocks. `blocks` is a device copy of plan.blocks.
void enqueue_block_fits(const Stream& stream, const PulsePlan& plan, const float* series,
                        const PulseBlock* blocks, BlockFit* fits);

/// See PulseFinder::measure_parts.
void enqueue_part_moments(const Stream& stream, const float* series, const PulseBlock* blocks,
                          std::span<const Index> chosen, PartMoments* moments);

/// See PulseFinder::average_runs.
void enqueue_run_means(const Stream& stream, const float* series, float* means, Index count);

/// Tile t has the boxcars that start in the kPulseTile samples from t * kPulseTile - plan.widest().
inline constexpr int kPulseTile = 4096;

struct BoxcarSearch {
  const float* series;
  const PulseBlock* blocks;
  const BlockFit* fits;
  Index block_count;
  const Index* first_blocks;  ///< [tile]: PulsePlan::block_from() of its first sample.
  Index tiles;
  Index* offsets;  ///< [tiles + 1]: how many crossings the earlier tiles have.
};

/// Fills search.offsets, and writes the total number of crossings to `total`.
void enqueue_crossing_counts(const Stream& stream, const PulsePlan& plan,
                             const BoxcarSearch& search, Index* total);

/// Writes the crossings whose indices are in `wanted`. Call enqueue_crossing_counts() first.
void enqueue_crossings(const Stream& stream, const PulsePlan& plan, const BoxcarSearch& search,
                       Range wanted, Crossing* crossings);

}  // namespace stretto::gpu
