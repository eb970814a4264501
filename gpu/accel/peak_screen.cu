// Harmonic sums over the plane of bounds.
//
// A thread takes one half bin and loops over |z| in runs, with +z and -z in the two halves of a
// half2. The run length makes every harmonic's run start on a word boundary, so the mapping from
// bounds to sums is known at compile time, and each bound is loaded once per run. The kernel is
// memory-bound: harmonic k of h reads (k / h)^2 of the plane.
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

/// Run, the number of |z| values in a run, is a multiple of 2^Levels or covers the whole bank.
template <int Levels, int Run>
__global__ void __launch_bounds__(kThreads)
    screen_kernel(const __grid_constant__ UpperBoundTile tile,
                  const __grid_constant__ PeakBatch batch) {
  constexpr int kHarmonics = 1 << (Levels - 1);
  const Index points = batch.windows.size() * kPeakWindowHalfBins;
  const Index half_bin =
      batch.windows.begin * kPeakWindowHalfBins + min(global_thread(), points - 1);
  __builtin_assume(half_bin >= 0);

  __half2 highest[Levels];
  unroll<Levels>([&](auto level) { highest[level.value] = __float2half2_rn(0.0F); });
#pragma unroll 1
  for (int run = 0; run * (Run / 2) < tile.strips[kHarmonics - 1].quads; ++run) {
    __half2 sums[Run];
    unroll<Levels>([&](auto level) {
      constexpr int kSummed = 1 << level.value;
      unroll<(kSummed + 1) / 2>([&](auto odd) {
        add_harmonic<kHarmonics, (2 * odd.value + 1) * (kHarmonics / kSummed)>(tile, half_bin, run,
                                                                               sums);
      });
      unroll<Run>(
          [&](auto j) { highest[level.value] = __hmax2(highest[level.value], sums[j.value]); });
    });
  }

  unroll<Levels>([&](auto level) {
    const float bound =
        fmaxf(__low2float(highest[level.value]), __high2float(highest[level.value]));
    const unsigned passed = __ballot_sync(
        kAllLanes, bound >= batch.thresholds[level.value] * (kThresholdMargin * kBoundScale));
    const unsigned in_window = passed >> lane_id() & ((1U << kPeakWindowHalfBins) - 1);
    if (lane_id() % kPeakWindowHalfBins == 0 && in_window != 0 && global_thread() < points) {
      batch.flagged[atomicAdd(&batch.counts->flagged, 1U)] = {
          static_cast<std::uint32_t>(global_thread() / kPeakWindowHalfBins),
          static_cast<std::uint32_t>(level.value)};
    }
  });
}

template <int Levels = 1>
void launch_screen(const Stream& stream, const UpperBoundTile& tile, const PeakBatch& batch) {
  constexpr int kHarmonics = 1 << (Levels - 1);
  if (tile.harmonics == kHarmonics) {
    const bool one_quad = tile.strips[kHarmonics - 1].quads == 1;
    launch(
        stream,
        one_quad ? screen_kernel<Levels, 2> : screen_kernel<Levels, std::max(16, 2 * kHarmonics)>,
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
