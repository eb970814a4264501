// The kernels of the search for single pulses. Each function queues its work and does not wait.
// Every pointer is to memory that the device can address.
#pragma once

#include <span>

#include "backend/stream.hpp"
#include "stretto/single_pulse/pulse_finder.hpp"

namespace stretto::gpu {

/// See PulseFinder::fit_blocks. `blocks` is a copy of the plan's.
void enqueue_block_fits(const Stream& stream, const PulsePlan& plan, const float* series,
                        const PulseBlock* blocks, BlockFit* fits);

/// See PulseFinder::measure_parts.
void enqueue_part_moments(const Stream& stream, const float* series, const PulseBlock* blocks,
                          std::span<const Index> chosen, PartMoments* moments);

/// Tile t has the boxcars whose first samples are so many from t * kPulseTile - plan.widest() on.
inline constexpr int kPulseTile = 4096;

struct BoxcarSearch {
  const float* series;
  const PulseBlock* blocks;
  const BlockFit* fits;
  Index block_count;
  const Index* first_blocks;  ///< [tile]: PulsePlan::block_from() its first sample.
  Index tiles;
  Index* places;  ///< [tiles + 1]: how many crossings the earlier tiles have.
};

/// Writes search.places, and the last of them to `total` too.
void enqueue_crossing_counts(const Stream& stream, const PulsePlan& plan,
                             const BoxcarSearch& search, Index* total);

/// After that: writes the crossings whose places are `wanted`, as far as there are any.
void enqueue_crossings(const Stream& stream, const PulsePlan& plan, const BoxcarSearch& search,
                       Range wanted, Crossing* crossings);

}  // namespace stretto::gpu
