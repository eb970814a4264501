// A block normalises a tile into shared memory and forms its running sums, so that a boxcar is one
// difference. The sums are 64-bit integers: being exact, they do not depend on the tiling, and a
// huge sample spoils no boxcar that lacks it. One pass counts each tile's crossings, and a second,
// over the few tiles that have any, writes each to its own place. It is bound by shared memory,
// with one read of 8 bytes for each boxcar.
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
  Sum limit;  // A crossing's sum exceeds it.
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

/// The sum of the values of all the threads before this one.
__device__ Sum sum_before(Sum value) {
  __shared__ Sum of_warp[kWarps];
  const Sum through = warp_scan(value);
  __syncthreads();  // The call before may still be reading.
  if (lane_id() == kWarp - 1) {
    of_warp[warp_id()] = through;
  }
  __syncthreads();
  return through - value + warp_sum(lane_id() < warp_id() ? of_warp[lane_id()] : 0);
}

/// A thread's samples ascend, so it walks through the blocks as it goes. The sums that it starts
/// with are those of single samples.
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

/// Makes sums[i] that of the tile's first i normalised samples, and returns the tile's first
/// sample.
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
  const Sum start = sum_before(total);
#pragma unroll
  for (int i = 0; i < kScannedPerThread; ++i) {
    own[i] = start + before[i];
  }
  __syncthreads();
  return first;
}

/// A warp takes consecutive boxcars, kWarp in each round. This is where a thread's first begins.
__device__ __forceinline__ int first_start() {
  return warp_id() * kRounds * kWarp + lane_id();
}

/// Of this thread's boxcars.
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

/// Leaves the count of tile t in places[t + 1].
__global__ void __launch_bounds__(kThreads) count_kernel(BoxcarSearch search, Boxcars boxcars) {
  __shared__ Sum sums[kTileSums];
  load_tile(search, boxcars.widest, sums);
  const int count = count_crossings(boxcars, sums);
  const Sum before = sum_before(count);
  if (threadIdx.x == kThreads - 1) {
    search.places[blockIdx.x + 1] = before + count;
  }
}

/// One block, in which each thread takes consecutive tiles.
__global__ void __launch_bounds__(kThreads) place_kernel(Index* places, Index tiles, Index* total) {
  const Index share = ceil_div(tiles, kThreads);
  const Range own = intersect({threadIdx.x * share, (threadIdx.x + 1) * share}, {0, tiles});
  Sum count = 0;
  for (Index tile = own.begin; tile < own.end; ++tile) {
    count += places[tile + 1];
  }
  Index place = sum_before(count);
  for (Index tile = own.begin; tile < own.end; ++tile) {
    place += places[tile + 1];
    places[tile + 1] = place;
  }
  if (threadIdx.x == kThreads - 1) {
    places[0] = 0;
    *total = place;
  }
}

/// A tile's crossings are in the order of warps, then of widths, and then of samples.
__global__ void __launch_bounds__(kThreads)
    write_kernel(BoxcarSearch search, Boxcars boxcars, Range wanted, Crossing* crossings) {
  __shared__ Sum sums[kTileSums];
  const Range places{search.places[blockIdx.x], search.places[blockIdx.x + 1]};
  if (intersect(places, wanted).empty()) {
    return;
  }
  const Index first = load_tile(search, boxcars.widest, sums);
  const int count = count_crossings(boxcars, sums);
  Index place = places.begin + __shfl_sync(kAllLanes, sum_before(count), 0);
  if (__ballot_sync(kAllLanes, count > 0) == 0) {
    return;
  }
  for (int i = 0; i < boxcars.count; ++i) {
    const Boxcar boxcar = boxcars.of[i];
    for (int round = 0; round < kRounds; ++round) {
      const int start = first_start() + round * kWarp;
      const Sum sum = sums[start + boxcar.width] - sums[start];
      const unsigned crossing = __ballot_sync(kAllLanes, sum > boxcar.limit);
      const Index own = place + __popc(crossing & ((1U << lane_id()) - 1));
      if (sum > boxcar.limit && wanted.contains(own)) {
        crossings[own - wanted.begin] = {first + start + boxcar.width / 2, boxcar.width,
                                         static_cast<float>(sum) * boxcar.snr_per_unit};
      }
      place += __popc(crossing);
    }
  }
}

}  // namespace

void enqueue_crossing_counts(const Stream& stream, const PulsePlan& plan,
                             const BoxcarSearch& search, Index* total) {
  launch(stream, count_kernel, static_cast<unsigned>(search.tiles), kThreads, search,
         boxcars_of(plan));
  launch(stream, place_kernel, 1, kThreads, search.places, search.tiles, total);
}

void enqueue_crossings(const Stream& stream, const PulsePlan& plan, const BoxcarSearch& search,
                       Range wanted, Crossing* crossings) {
  launch(stream, write_kernel, static_cast<unsigned>(search.tiles), kThreads, search,
         boxcars_of(plan), wanted, crossings);
}

}  // namespace stretto::gpu
