// The exact best point of each suspect window.
//
// A block takes one suspect after another. It computes the point with the highest bound by direct
// sums over the spectrum, and then every point whose bound reaches that. So the result owes nothing
// to segments or tiles. A warp does one direct sum; the latency of the cache bounds it.
#include <cmath>

#include "accel/correlation.cuh"
#include "accel/peak_kernels.hpp"
#include "accel/ranked.cuh"

namespace stretto::gpu {
namespace {

constexpr int kWarps = 8;
constexpr int kThreads = kWarps * kWarp;
constexpr int kBlocksPerMultiprocessor = 6;
/// Covers kErrorSlack, a 16-bit float's last place, and the rounding of the direct sums.
constexpr float kBoundMargin = 1.0F + 2.0F * kErrorSlack;

struct ConfirmWork {
  UpperBoundTile tile;
  PeakBatch batch;
  BankView bank;
  PaddedRow spectrum;
  Range half_bins;
  int w_index;
};

/// The points of one window at one level, in one layer. They count up through z at the window's
/// first half bin, then at its second, and so on.
class WindowPoints {
 public:
  __device__ WindowPoints(const ConfirmWork& work, Suspect suspect)
      : work_(work),
        level_(suspect.level),
        first_half_bin_((work.batch.windows.begin + suspect.window) * kPeakWindowHalfBins),
        rows_(2 * work.bank.max_z_index + 1) {}

  __device__ int count() const { return kPeakWindowHalfBins * rows_; }
  /// The order in which threads take points, which keeps their loads together.
  __device__ int point_at(int turn) const {
    return turn % kPeakWindowHalfBins * rows_ + turn / kPeakWindowHalfBins;
  }
  __device__ Peak peak(Ranked best) const {
    return {half_bin(point_in(best)), z_index(point_in(best)), 1 << level_, power_in(best),
            work_.w_index};
  }

  /// At least the point's summed power; 0 outside the search.
  __device__ float bound(int point) const {
    if (!work_.half_bins.contains(half_bin(point))) {
      return 0.0F;
    }
    const int z = z_index(point);
    float sum = 0.0F;
#pragma unroll 4
    for (int k = 1; k <= 1 << level_; ++k) {
      const UpperBoundStrip& strip = work_.tile.strips[k * (work_.tile.harmonics >> level_) - 1];
      const int row = fraction(abs(z), k);
      const unsigned word =
          strip.column(fraction(half_bin(point), k))[row / 2 * strip.quad_stride()];
      const unsigned byte = word >> (row % 2 * 16 + (z < 0 ? 8 : 0)) & 0xFF;
      sum += byte >= kSaturatedBound ? INFINITY : __half2float(__ushort_as_half(byte << 8 | 0xFF));
    }
    return sum * (kBoundMargin / kBoundScale);
  }

  /// The whole warp calls this for one point.
  __device__ Ranked exact(int point) const {
    const int z = z_index(point);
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
    }
    return rank(sum, point);
  }

 private:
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

__device__ Ranked block_best(Ranked own) {
  return block_reduce(own, [](Ranked a, Ranked b) { return max(a, b); });
}

/// The best point, unless none passes `threshold`.
__device__ Ranked find_best(const WindowPoints& points, float threshold) {
  Ranked likeliest = 0;
  for (int turn = threadIdx.x; turn < points.count(); turn += kThreads) {
    likeliest = max(likeliest, rank(points.bound(points.point_at(turn)), points.point_at(turn)));
  }
  likeliest = block_best(likeliest);
  if (power_in(likeliest) <= threshold) {
    return 0;
  }

  Ranked best = points.exact(point_in(likeliest));
  for (int first = warp_id() * kWarp; first < points.count(); first += kThreads) {
    const int turn = first + lane_id();
    const int point = points.point_at(turn);
    float bound =
        turn < points.count() && point != point_in(likeliest) ? points.bound(point) : 0.0F;
    while (const unsigned rivals =
               __ballot_sync(kAllLanes, bound > threshold && bound >= power_in(best))) {
      const int lane = __ffs(rivals) - 1;
      best = max(best, points.exact(__shfl_sync(kAllLanes, point, lane)));
      bound = lane_id() == lane ? 0.0F : bound;
    }
  }
  return block_best(best);
}

__global__ void __launch_bounds__(kThreads)
    confirm_kernel(const __grid_constant__ ConfirmWork work) {
  const PeakBatch& batch = work.batch;
  for (Index i = blockIdx.x; i < batch.counts->suspects; i += gridDim.x) {
    const Suspect suspect = batch.suspects[i];
    const WindowPoints points(work, suspect);
    const float threshold = batch.thresholds[suspect.level];
    const Ranked best = find_best(points, threshold);
    if (threadIdx.x == 0 && power_in(best) > threshold) {
      batch.peaks[atomicAdd(&batch.counts->peaks, 1U)] = points.peak(best);
    }
  }
}

}  // namespace

void confirm_suspects(const Stream& stream, const UpperBoundTile& tile, const PeakBatch& batch,
                      const BankView& bank, DeviceRows<const Complex> normalised, Range half_bins,
                      int w_index) {
  const Index blocks = std::min<Index>(kBlocksPerMultiprocessor * stream.device().multiprocessors(),
                                       batch.windows.size() * kMaxHarmonicLevels);
  launch(stream, confirm_kernel, blocks, kThreads,
         ConfirmWork{tile, batch, bank, PaddedRow(normalised), half_bins, w_index});
}

}  // namespace stretto::gpu
