// Harmonic sums over the plane of bounds.
//
// A thread takes one half bin and loops over |z| in runs, with +z and -z in the two halves of a
// half2. The mapping from a run's bounds to its sums is known at compile time, and each bound is
// loaded once per run. Harmonic k of h reads (k / h)^2 of the plane, so memory and the
// number of requests to the L2 cache limit the speed.
#include <cuda_fp16.h>

#include <algorithm>
#include <cmath>

#include "accel/correlation.cuh"
#include "accel/peak_kernels.hpp"

namespace stretto::gpu {
namespace {

constexpr int kThreads = kBlockWindows * kPeakWindowHalfBins;
constexpr int kQuadStride = UpperBoundStrip::kQuadStride;
/// Lowers the threshold by 2%, to cover 32 fp16 additions and kBoundMargin in peak_confirm.cu.
constexpr float kThresholdMargin = 0.98F;

/// The word of quad 0 at subharmonic(half_bin, K, Harmonics), found with 32-bit arithmetic.
template <int Harmonics, int K>
__device__ __forceinline__ const std::uint32_t* column_of(const UpperBoundStrip& strip,
                                                          Index half_bin) {
  constexpr unsigned kPageBins = UpperBoundStrip::kPageBins;
  constexpr unsigned kCycle = 2 * kPageBins * Harmonics;  // So many half bins map to K pages.
  const unsigned rest = (static_cast<unsigned>(half_bin) % kCycle * K + Harmonics / 2) / Harmonics;
  const unsigned page =
      static_cast<unsigned>(half_bin / kCycle) * K + rest / (2 * kPageBins) -
      static_cast<unsigned>(static_cast<std::uint64_t>(strip.first_bin) / kPageBins);
  return strip.words + std::uint64_t{page} * static_cast<unsigned>(strip.page_stride) +
         UpperBoundStrip::place_in_quad(rest);
}

/// Adds the harmonic at fraction K / Harmonics to the sums of a run. In the last run, sums beyond
/// the bank's largest |z| have missing or extra terms, which at worst flags a window needlessly.
template <int Harmonics, int K, bool IsLast, int Run>
__device__ __forceinline__ void add_harmonic(const UpperBoundTile& tile, Index half_bin, int run,
                                             __half2 (&sums)[Run]) {
  constexpr int kWords = static_cast<int>(subharmonic(Run - 1, K, Harmonics)) / 2 + 1;
  const UpperBoundStrip& strip = tile.strips[K - 1];
  const int first_quad = run * (Run * K / Harmonics / 2);
  const std::uint32_t* column = column_of<Harmonics, K>(strip, half_bin) + first_quad * kQuadStride;
  unsigned words[kWords];
  unroll<kWords>([&](auto i) {
    const bool exists = !IsLast || i.value < strip.quads - first_quad;
    words[i.value] = exists ? __ldg(column + i.value * kQuadStride) : 0;
  });
  unroll<Run>([&](auto j) {
    constexpr int kRow = static_cast<int>(subharmonic(j.value, K, Harmonics));
    const __half2 bounds = decode_bounds(words[kRow / 2], kRow % 2);
    sums[j.value] = K == Harmonics ? bounds : __hadd2(sums[j.value], bounds);
  });
}

/// Sets the run's bit in passed_runs[level] for each level at which a sum reaches the threshold.
template <int Levels, int Run, bool IsLast>
__device__ __forceinline__ void screen_run(const UpperBoundTile& tile, const PeakBatch& batch,
                                           Index half_bin, int run,
                                           unsigned (&passed_runs)[Levels]) {
  constexpr int kHarmonics = 1 << (Levels - 1);
  __half2 sums[Run];
  unroll<Levels>([&](auto level) {
    constexpr int kSummed = 1 << level.value;
    unroll<(kSummed + 1) / 2>([&](auto odd) {
      add_harmonic<kHarmonics, (2 * odd.value + 1) * (kHarmonics / kSummed), IsLast>(tile, half_bin,
                                                                                     run, sums);
    });
    __half2 highest = sums[0];
    unroll<Run - 1>([&](auto j) { highest = __hmax2(highest, sums[j.value + 1]); });
    if (fmaxf(__low2float(highest), __high2float(highest)) >=
        batch.thresholds[level.value] * (kThresholdMargin * kBoundScale)) {
      passed_runs[level.value] |= 1U << run % 32;
    }
  });
}

/// The thread's half bin, counted from the tile's first.
__device__ __forceinline__ Index own_point(const PeakBatch& batch) {
  const Index turn = batch.turns.begin + blockIdx.x;
  return (batch.block_order != nullptr ? batch.block_order[turn] : turn) * kThreads + threadIdx.x;
}

/// Lists each window of the warp in which some lane has runs that passed. All lanes must call it.
__device__ __forceinline__ void flag_window(const PeakBatch& batch, int level, unsigned runs) {
  const unsigned lanes = __ballot_sync(kAllLanes, runs != 0);
  if (lanes == 0) {
    return;
  }
  for (int distance = 1; distance < kPeakWindowHalfBins; distance *= 2) {
    runs |= __shfl_xor_sync(kAllLanes, runs, distance);
  }
  const Index window = own_point(batch) / kPeakWindowHalfBins;
  if (lane_id() % kPeakWindowHalfBins == 0 && runs != 0 && window < batch.windows.size()) {
    static_assert(kPeakWindowHalfBins == 16, "the cast keeps this window's lanes");
    batch.flagged[atomicAdd(&batch.counts->flagged, 1U)] = {
        static_cast<std::uint32_t>(window), runs, static_cast<std::uint16_t>(lanes >> lane_id()),
        static_cast<std::uint16_t>(level)};
  }
}

template <int Levels, int Run>
__global__ void __launch_bounds__(kThreads)
    screen_kernel(const __grid_constant__ UpperBoundTile tile,
                  const __grid_constant__ PeakBatch batch) {
  constexpr int kHarmonics = 1 << (Levels - 1);
  const Index points = batch.windows.size() * kPeakWindowHalfBins;
  const Index half_bin =
      batch.windows.begin * kPeakWindowHalfBins + min(own_point(batch), points - 1);
  __builtin_assume(half_bin >= 0);

  unsigned passed_runs[Levels] = {};
  const int last = (tile.strips[kHarmonics - 1].quads - 1) / (Run / 2);
#pragma unroll 1
  for (int run = 0; run < last; ++run) {
    screen_run<Levels, Run, false>(tile, batch, half_bin, run, passed_runs);
  }
  screen_run<Levels, Run, true>(tile, batch, half_bin, last, passed_runs);
  unroll<Levels>([&](auto level) { flag_window(batch, level.value, passed_runs[level.value]); });
}

template <int Levels = 1>
void launch_screen(const Stream& stream, const UpperBoundTile& tile, const PeakBatch& batch) {
  constexpr int kHarmonics = 1 << (Levels - 1);
  if (tile.harmonics == kHarmonics) {
    launch(stream, screen_kernel<Levels, run_length(kHarmonics)>, batch.turns.size(), kThreads,
           tile, batch);
  } else if constexpr (Levels < kMaxHarmonicLevels) {
    launch_screen<Levels + 1>(stream, tile, batch);
  }
}

}  // namespace

// The block at frequency f reads the plane at 3/4 f, 1/2 f and so on, as do the blocks there. On a
// scale of 53 equal steps to the octave, those ratios are whole numbers of steps, to 0.3% of one.
// So all the steps are swept together, and the L2 cache serves a quarter of the reads.
std::vector<std::uint32_t> order_blocks(Range windows) {
  constexpr double kStepsPerOctave = 53.0;
  std::vector<std::pair<float, std::uint32_t>> places;  // Within its step, of each block.
  for (Index first = windows.begin; first < windows.end; first += kBlockWindows) {
    const double steps = kStepsPerOctave * std::log2(first + 0.5 * kBlockWindows);
    places.emplace_back(steps - std::floor(steps), places.size());
  }
  std::ranges::sort(places);
  std::vector<std::uint32_t> order(places.size());
  std::ranges::transform(places, order.begin(), [](const auto& place) { return place.second; });
  return order;
}

void screen_windows(const Stream& stream, const UpperBoundTile& tile, const PeakBatch& batch) {
  static_assert(kWarp % kPeakWindowHalfBins == 0);
  launch_screen(stream, tile, batch);
}

}  // namespace stretto::gpu
