// Harmonic sums over the plane of bounds.
//
// A thread takes one half bin and loops over |z| in runs, with +z and -z in the two halves of a
// half2. The mapping from a run's bounds to its sums is known at compile time, and each bound is
// loaded once per run. The kernel is memory-bound: harmonic k of h reads (k / h)^2 of the plane.
#include <cuda_fp16.h>

#include "accel/peak_kernels.hpp"
#include "backend/kernel.cuh"

namespace stretto::gpu {
namespace {

constexpr int kThreads = 128;
/// Lowers the threshold by 2%, to cover 32 fp16 additions and kBoundMargin in peak_confirm.cu.
constexpr float kThresholdMargin = 0.98F;

/// Decodes the +z and -z bounds of a quad's even or odd |z_index|. A low byte of 0xFF rounds up.
template <int Odd>
__device__ __forceinline__ __half2 decode_bounds(unsigned word) {
  const unsigned bits = __byte_perm(word, ~0U, Odd == 0 ? 0x1404 : 0x3424);
  return *reinterpret_cast<const __half2*>(&bits);
}

/// Adds the harmonic at fraction K / Harmonics to the sums of a run. Sums beyond the bank's largest
/// |z| have missing or extra terms, which at worst flags a window needlessly.
template <int Harmonics, int K, int Run>
__device__ __forceinline__ void add_harmonic(const UpperBoundTile& tile, Index half_bin, int run,
                                             __half2 (&sums)[Run]) {
  constexpr int kWords = static_cast<int>(subharmonic(Run - 1, K, Harmonics)) / 2 + 1;
  const UpperBoundStrip& strip = tile.strips[K - 1];
  const int first_quad = run * (Run * K / Harmonics / 2);
  const std::uint32_t* word =
      strip.column(subharmonic(half_bin, K, Harmonics)) + first_quad * strip.quad_stride();
  unsigned words[kWords];
  unroll<kWords>([&](auto i) {
    words[i.value] = i.value < strip.quads - first_quad ? __ldg(word) : 0;
    word += strip.quad_stride();
  });
  unroll<Run>([&](auto j) {
    constexpr int kRow = static_cast<int>(subharmonic(j.value, K, Harmonics));
    const __half2 bounds = decode_bounds<kRow % 2>(words[kRow / 2]);
    sums[j.value] = K == Harmonics ? bounds : __hadd2(sums[j.value], bounds);
  });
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
  const Index window = global_thread() / kPeakWindowHalfBins;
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
      batch.windows.begin * kPeakWindowHalfBins + min(global_thread(), points - 1);
  __builtin_assume(half_bin >= 0);

  unsigned passed_runs[Levels] = {};
#pragma unroll 1
  for (int run = 0; run * (Run / 2) < tile.strips[kHarmonics - 1].quads; ++run) {
    __half2 sums[Run];
    unroll<Levels>([&](auto level) {
      constexpr int kSummed = 1 << level.value;
      unroll<(kSummed + 1) / 2>([&](auto odd) {
        add_harmonic<kHarmonics, (2 * odd.value + 1) * (kHarmonics / kSummed)>(tile, half_bin, run,
                                                                               sums);
      });
      __half2 highest = sums[0];
      unroll<Run - 1>([&](auto j) { highest = __hmax2(highest, sums[j.value + 1]); });
      if (fmaxf(__low2float(highest), __high2float(highest)) >=
          batch.thresholds[level.value] * (kThresholdMargin * kBoundScale)) {
        passed_runs[level.value] |= 1U << run % 32;
      }
    });
  }
  unroll<Levels>([&](auto level) { flag_window(batch, level.value, passed_runs[level.value]); });
}

template <int Levels = 1>
void launch_screen(const Stream& stream, const UpperBoundTile& tile, const PeakBatch& batch) {
  constexpr int kHarmonics = 1 << (Levels - 1);
  if (tile.harmonics == kHarmonics) {
    const bool one_quad = tile.strips[kHarmonics - 1].quads == 1;
    launch(stream,
           one_quad ? screen_kernel<Levels, run_length(kHarmonics, true)>
                    : screen_kernel<Levels, run_length(kHarmonics, false)>,
           blocks_for(batch.windows.size() * kPeakWindowHalfBins, kThreads), kThreads, tile, batch);
  } else if constexpr (Levels < kMaxHarmonicLevels) {
    launch_screen<Levels + 1>(stream, tile, batch);
  }
}

}  // namespace

void screen_windows(const Stream& stream, const UpperBoundTile& tile, const PeakBatch& batch) {
  static_assert(kWarp % kPeakWindowHalfBins == 0);
  launch_screen(stream, tile, batch);
}

}  // namespace stretto::gpu
