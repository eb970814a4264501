// A block normalises a tile into shared memory and forms its prefix sums, so that a boxcar is one
// subtraction. The sums are 64-bit fixed point. They are exact, so they do not depend on the
// tiling, and a huge sample affects only boxcars that contain it. One pass counts each tile's
// threshold crossings. A second, over the few tiles that have any, writes them in a fixed order.
// The kernels are limited by shared memory bandwidth, with one 8-byte read per boxcar.
#include <cmath>

#include "backend/kernel.cuh"
#include "single_pulse/pulse_kernels.hpp"
#include "stretto/single_pulse/pulse_finder.hpp"

namespace stretto::gpu {
namespace {

using Sum = long long;

constexpr int kThreads = 512;
constexpr int kWarps = kThreads / kWarp;
constexpr int kRounds = kPulseTile / kThreads;
constexpr int kScannedPerThread = 9;  // Odd, which avoids bank conflicts.
constexpr int kTileSums = kThreads * kScannedPerThread;
constexpr int kMaxWidths = kPulseWidths.size();
constexpr float kUnitsPerDeviation = 0x1p20F;
static_assert(kTileSums > kPulseTile + kPulseWidths.back());
static_assert(PulseFinder::kLoudestSample * kUnitsPerDeviation * kTileSums < 0x1p63F);

struct Boxcar {
  Sum limit;  // A sum above this is a threshold crossing.
  float snr_per_unit;
  int width;
};

struct Boxcars {
  Boxcar of[kMaxWidths];
  int count;
  int widest;
};

Boxcars boxcars_of(const PulsePlan& plan) {
  Boxcars boxcars{{}, plan.widths, plan.widest()};
  for (int i = 0; i < plan.widths; ++i) {
    const double units = kUnitsPerDeviation * std::sqrt(kPulseWidths[i]);
    boxcars.of[i] = {static_cast<Sum>(plan.settings.threshold * units),
                     static_cast<float>(1.0 / units), kPulseWidths[i]};
  }
  return boxcars;
}

/// Returns the sum of `value` over all earlier threads of the block.
__device__ Sum exclusive_scan(Sum value) {
  __shared__ Sum of_warp[kWarps];
  const Sum inclusive = warp_scan(value);
  __syncthreads();  // The previous call may still be reading of_warp.
  if (lane_id() == kWarp - 1) {
    of_warp[warp_id()] = inclusive;
  }
  __syncthreads();
  return inclusive - value + warp_sum(lane_id() < warp_id() ? of_warp[lane_id()] : 0);
}

/// Writes the normalised samples to `sums`, in fixed point. A thread visits samples in ascending
/// order, so it finds each one's PulseBlock by stepping forward.
__device__ void normalise(const BoxcarSearch& search, Range range, Sum* sums) {
  Index number = search.first_blocks[blockIdx.x];
#pragma unroll 3
  for (int i = static_cast<int>(threadIdx.x); i < kTileSums; i += kThreads) {
    const Index sample = range.begin + i;
    while (number < search.block_count && search.blocks[number].samples.end <= sample) {
      ++number;
    }
    float value = 0.0F;
    if (sample < range.end && number < search.block_count) {
      const PulseBlock& block = search.blocks[number];
      const BlockFit fit = search.fits[number];
      if (block.samples.begin <= sample && fit.deviation > 0.0F) {
        value = Detrender(fit)(search.series[sample], block.time_of(sample)) / fit.deviation;
      }
    }
    constexpr float kLoudest = PulseFinder::kLoudestSample;
    sums[i] = llrintf(fminf(fmaxf(value, -kLoudest), kLoudest) * kUnitsPerDeviation);
  }
}

/// Sets sums[i] to the sum of the tile's first i normalised samples. Returns the tile's start.
__device__ Index load_tile(const BoxcarSearch& search, int widest, Sum* sums) {
  const Index first = Index{blockIdx.x} * kPulseTile - widest;
  normalise(search, {first, first + kPulseTile + widest}, sums);
  __syncthreads();
  Sum* own = sums + threadIdx.x * kScannedPerThread;
  Sum before[kScannedPerThread];
  Sum total = 0;
#pragma unroll
  for (int i = 0; i < kScannedPerThread; ++i) {
    before[i] = total;
    total += own[i];
  }
  const Sum start = exclusive_scan(total);
#pragma unroll
  for (int i = 0; i < kScannedPerThread; ++i) {
    own[i] = start + before[i];
  }
  __syncthreads();
  return first;
}

/// Returns where a thread's first boxcar starts. A warp takes kWarp consecutive boxcars per round.
__device__ __forceinline__ int first_start() {
  return warp_id() * kRounds * kWarp + lane_id();
}

/// Counts the crossings among this thread's boxcars.
__device__ __forceinline__ int count_crossings(const Boxcars& boxcars, const Sum* sums) {
  const Sum* own = sums + first_start();
  Sum starts[kRounds];
#pragma unroll
  for (int round = 0; round < kRounds; ++round) {
    starts[round] = own[round * kWarp];
  }
  int count = 0;
  for (int i = 0; i < boxcars.count; ++i) {
    const Boxcar boxcar = boxcars.of[i];
#pragma unroll
    for (int round = 0; round < kRounds; ++round) {
      count += own[round * kWarp + boxcar.width] - starts[round] > boxcar.limit ? 1 : 0;
    }
  }
  return count;
}

/// Writes the number of crossings in tile t to offsets[t + 1].
__global__ void __launch_bounds__(kThreads) count_kernel(BoxcarSearch search, Boxcars boxcars) {
  __shared__ Sum sums[kTileSums];
  load_tile(search, boxcars.widest, sums);
  const int count = count_crossings(boxcars, sums);
  const Sum before = exclusive_scan(count);
  if (threadIdx.x == kThreads - 1) {
    search.offsets[blockIdx.x + 1] = before + count;
  }
}

/// Turns the counts into prefix sums. It runs as one block, with consecutive tiles per thread.
__global__ void __launch_bounds__(kThreads) scan_kernel(Index* offsets, Index tiles, Index* total) {
  const Index share = ceil_div(tiles, kThreads);
  const Range own = intersect({threadIdx.x * share, (threadIdx.x + 1) * share}, {0, tiles});
  Sum count = 0;
  for (Index tile = own.begin; tile < own.end; ++tile) {
    count += offsets[tile + 1];
  }
  Index offset = exclusive_scan(count);
  for (Index tile = own.begin; tile < own.end; ++tile) {
    offset += offsets[tile + 1];
    offsets[tile + 1] = offset;
  }
  if (threadIdx.x == kThreads - 1) {
    offsets[0] = 0;
    *total = offset;
  }
}

/// A tile's crossings are ordered by warp, then by width, then by sample.
__global__ void __launch_bounds__(kThreads)
    write_kernel(BoxcarSearch search, Boxcars boxcars, Range wanted, Crossing* crossings) {
  __shared__ Sum sums[kTileSums];
  const Range offsets{search.offsets[blockIdx.x], search.offsets[blockIdx.x + 1]};
  if (intersect(offsets, wanted).empty()) {
    return;
  }
  const Index first = load_tile(search, boxcars.widest, sums);
  const int count = count_crossings(boxcars, sums);
  Index offset = offsets.begin + __shfl_sync(kAllLanes, exclusive_scan(count), 0);
  if (__ballot_sync(kAllLanes, count > 0) == 0) {
    return;
  }
  for (int i = 0; i < boxcars.count; ++i) {
    const Boxcar boxcar = boxcars.of[i];
    for (int round = 0; round < kRounds; ++round) {
      const int start = first_start() + round * kWarp;
      const Sum sum = sums[start + boxcar.width] - sums[start];
      const unsigned crossing = __ballot_sync(kAllLanes, sum > boxcar.limit);
      const Index own = offset + __popc(crossing & ((1U << lane_id()) - 1));
      if (sum > boxcar.limit && wanted.contains(own)) {
        crossings[own - wanted.begin] = {first + start + boxcar.width / 2, boxcar.width,
                                         static_cast<float>(sum) * boxcar.snr_per_unit};
      }
      offset += __popc(crossing);
    }
  }
}

}  // namespace

void enqueue_crossing_counts(const Stream& stream, const PulsePlan& plan,
                             const BoxcarSearch& search, Index* total) {
  launch(stream, count_kernel, static_cast<unsigned>(search.tiles), kThreads, search,
         boxcars_of(plan));
  launch(stream, scan_kernel, 1, kThreads, search.offsets, search.tiles, total);
}

void enqueue_crossings(const Stream& stream, const PulsePlan& plan, const BoxcarSearch& search,
                       Range wanted, Crossing* crossings) {
  launch(stream, write_kernel, static_cast<unsigned>(search.tiles), kThreads, search,
         boxcars_of(plan), wanted, crossings);
}

}  // namespace stretto::gpu
