// Finds the exact best point of each flagged peak window.
//
// A block loops over flagged windows. By direct sums over the spectrum, it computes the power at
// the point with the highest bound, and then at every point whose bound reaches the best power so
// far. So the result does not depend on segments or tiles. One warp computes each direct sum, and
// is limited by cache latency.
#include <cmath>

#include "accel/correlation.cuh"
#include "accel/peak_kernels.hpp"
#include "backend/argmax_key.cuh"

namespace stretto::gpu {
namespace {

constexpr int kWarps = 8;
constexpr int kThreads = kWarps * kWarp;
constexpr int kBlocksPerMultiprocessor = 6;
/// Inflates a bound to cover kErrorSlack, one fp16 ulp, and the rounding error of the direct sums.
constexpr float kBoundMargin = 1.0F + 2.0F * kErrorSlack;
/// Covers the rounding of a bound from which its terms are taken one by one.
constexpr float kSumRounding = 0x1p-16F;

struct ConfirmWork {
  UpperBoundTile tile;
  PeakBatch batch;
  BankView bank;
  PaddedRow spectrum;
  Range half_bins;
  int w_index;
};

/// The (half bin, z) points of one window, at one level and one w. z varies fastest in their index.
class WindowPoints {
 public:
  __device__ WindowPoints(const ConfirmWork& work, FlaggedWindow flagged)
      : work_(work),
        level_(flagged.level),
        first_half_bin_((work.batch.windows.begin + flagged.window) * kPeakWindowHalfBins),
        rows_(2 * work.bank.max_z_index + 1) {}

  __device__ int count() const { return kPeakWindowHalfBins * rows_; }
  /// Maps a thread's item to a point. Adjacent threads get adjacent half bins, so loads coalesce.
  __device__ int point_at(int item) const {
    return item % kPeakWindowHalfBins * rows_ + item / kPeakWindowHalfBins;
  }
  __device__ Peak peak(ArgmaxKey best) const {
    return {half_bin(key_point(best)), z_index(key_point(best)), 1 << level_, key_power(best),
            work_.w_index};
  }

  /// Returns an upper bound on the point's harmonic sum, or 0 outside the searched range.
  __device__ float bound(int point) const {
    if (!work_.half_bins.contains(half_bin(point))) {
      return 0.0F;
    }
    float sum = 0.0F;
#pragma unroll 4
    for (int k = 1; k <= 1 << level_; ++k) {
      sum += term_bound(point, k);
    }
    return sum;
  }

  /// Computes the point's harmonic sum exactly, or returns 0 once it cannot reach `least`. All
  /// lanes must call it with the same point and its bound.
  __device__ ArgmaxKey exact(int point, float bound, float least) const {
    const int z = z_index(point);
    const float rounding = kSumRounding * bound;
    const int w = work_.w_index;
    float sum = 0.0F;
    for (int k = 1; k <= 1 << level_; ++k) {
      const Index own_half_bin = fraction(half_bin(point), k);
      const int own_z = z < 0 ? -fraction(-z, k) : fraction(z, k);
      const int own_w = w < 0 ? -fraction(-w, k) : fraction(w, k);
      const auto* taps =
          reinterpret_cast<const float2*>(work_.bank.taps(own_z, own_half_bin & 1, own_w));
      const Index first_bin = first_tap_bin(own_half_bin, own_z, own_w);
      float2 amplitude{};
#pragma unroll 4
      for (int tap = lane_id(); tap < 2 * template_half_width(own_z, own_w); tap += kWarp) {
        amplitude = multiply_add(taps[tap], work_.spectrum[first_bin + tap], amplitude);
      }
      sum += power_of({warp_sum(amplitude.x), warp_sum(amplitude.y)});
      bound -= term_bound(point, k);
      if (sum + bound + rounding < least) {  // False if a bound was infinite.
        return 0;
      }
    }
    return make_key(sum, point);
  }

 private:
  __device__ float term_bound(int point, int k) const {
    const int z = z_index(point);
    const UpperBoundStrip& strip = work_.tile.strips[k * (work_.tile.harmonics >> level_) - 1];
    const int row = fraction(abs(z), k);
    const unsigned word = strip.column(fraction(half_bin(point), k))[row / 2 * strip.quad_stride()];
    const unsigned byte = word >> (row % 2 * 16 + (z < 0 ? 8 : 0)) & 0xFF;
    return byte >= kSaturatedBound
               ? INFINITY
               : __half2float(__ushort_as_half(byte << 8 | 0xFF)) * (kBoundMargin / kBoundScale);
  }
  __device__ Index half_bin(int point) const {
    return first_half_bin_ + point / rows_;
  }
  __device__ int z_index(int point) const {
    return point % rows_ - work_.bank.max_z_index;
  }
  /// subharmonic() of a value that is not negative, without a division.
  template <class Integer>
  __device__ Integer fraction(Integer value, int k) const {
    return (value * k + (1 << level_ >> 1)) >> level_;
  }

  const ConfirmWork& work_;
  int level_;
  Index first_half_bin_;
  int rows_;
};

__device__ ArgmaxKey block_best(ArgmaxKey own) {
  return block_reduce(own, [](ArgmaxKey a, ArgmaxKey b) { return max(a, b); });
}

/// Returns the best point. If none exceeds `threshold`, nor does the power in the returned key.
__device__ ArgmaxKey find_best(const WindowPoints& points, float threshold) {
  ArgmaxKey likeliest = 0;
  for (int item = threadIdx.x; item < points.count(); item += kThreads) {
    likeliest =
        max(likeliest, make_key(points.bound(points.point_at(item)), points.point_at(item)));
  }
  likeliest = block_best(likeliest);
  if (key_power(likeliest) <= threshold) {
    return 0;
  }

  ArgmaxKey best = points.exact(key_point(likeliest), key_power(likeliest), threshold);
  for (int first = warp_id() * kWarp; first < points.count(); first += kThreads) {
    const int item = first + lane_id();
    const int point = points.point_at(item);
    float bound =
        item < points.count() && point != key_point(likeliest) ? points.bound(point) : 0.0F;
    while (const unsigned rivals =
               __ballot_sync(kAllLanes, bound > threshold && bound >= key_power(best))) {
      const int lane = __ffs(rivals) - 1;
      best = max(best, points.exact(__shfl_sync(kAllLanes, point, lane),
                                    __shfl_sync(kAllLanes, bound, lane),
                                    fmaxf(threshold, key_power(best))));
      bound = lane_id() == lane ? 0.0F : bound;
    }
  }
  return block_best(best);
}

__global__ void __launch_bounds__(kThreads)
    confirm_kernel(const __grid_constant__ ConfirmWork work) {
  const PeakBatch& batch = work.batch;
  for (Index i = blockIdx.x; i < batch.counts->flagged; i += gridDim.x) {
    const FlaggedWindow flagged = batch.flagged[i];
    const WindowPoints points(work, flagged);
    const float threshold = batch.thresholds[flagged.level];
    const ArgmaxKey best = find_best(points, threshold);
    if (threadIdx.x == 0 && key_power(best) > threshold) {
      batch.peaks[atomicAdd(&batch.counts->peaks, 1U)] = points.peak(best);
    }
  }
}

}  // namespace

void confirm_peaks(const Stream& stream, const UpperBoundTile& tile, const PeakBatch& batch,
                   const BankView& bank, DeviceRows<const Complex> normalised, Range half_bins,
                   int w_index) {
  const Index blocks = std::min<Index>(kBlocksPerMultiprocessor * stream.device().multiprocessors(),
                                       batch.windows.size() * kMaxHarmonicLevels);
  launch(stream, confirm_kernel, blocks, kThreads,
         ConfirmWork{tile, batch, bank, PaddedRow(normalised), half_bins, w_index});
}

}  // namespace stretto::gpu
