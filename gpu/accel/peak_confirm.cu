// Finds the exact best point of each flagged peak window.
//
// A team visits only the half bins and runs that the screen names. By direct sums over the
// spectrum, it computes the power at the point with the highest bound, and then at every point
// whose bound reaches the best power so far. So the result does not depend on segments or tiles.
// Cache latency limits the speed, so a team is one warp for a peak of noise, and a block for a
// bright signal.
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
/// A window with more flagged half bins times runs than this takes a whole block.
constexpr int kMostForOneWarp = 8;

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
        flagged_(flagged),
        level_(flagged.level),
        first_half_bin_((work.batch.windows.begin + flagged.window) * kPeakWindowHalfBins),
        rows_(2 * work.bank.max_z_index + 1) {}

  /// Calls body(point, its bound) on all lanes together, until each flagged point has had a lane in
  /// a team of so many warps. A lane with no point gets a bound of 0.
  template <int Warps, class Body>
  __device__ void for_each_flagged(const Body& body) const {
    const int max_z_index = work_.bank.max_z_index;
    const int length = run_length(work_.tile.harmonics);
    // Adjacent lanes get adjacent half bins, so that their loads coalesce.
    const int first_column = __ffs(flagged_.half_bins) - 1;
    const int columns = 32 - __clz(flagged_.half_bins) - first_column;
    for (int run = 0; run * length <= max_z_index; ++run) {
      const int rows = min(length, max_z_index + 1 - run * length);
      const int items = (flagged_.runs >> run % 32 & 1) != 0 ? 2 * rows * columns : 0;
      for (int first = warp_id() % Warps * kWarp; first < items; first += Warps * kWarp) {
        const int item = first + lane_id();
        const int row = run * length + item / columns / 2;
        const bool is_negative = item / columns % 2 != 0;
        const int point =
            (first_column + item % columns) * rows_ + max_z_index + (is_negative ? -row : row);
        body(point, item < items && !(is_negative && row == 0) ? bound(point) : 0.0F);
      }
    }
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
#pragma unroll 8
    for (int k = 1; k <= 1 << level_; ++k) {
      sum += term_bound(point, k);
    }
    return sum;
  }

  /// Computes the point's harmonic sum exactly. All lanes must call it with the same point. Half a
  /// warp takes each harmonic, which is enough to load whole cache lines.
  __device__ ArgmaxKey exact(int point) const {
    const int lanes = level_ == 0 ? kWarp : kWarp / 2;
    float sum = 0.0F;
    for (int k = 1 + lane_id() / lanes; k <= 1 << level_; k += 2) {
      sum += term_power(point, k, lanes);
    }
    return make_key(level_ == 0 ? sum : sum + __shfl_xor_sync(kAllLanes, sum, lanes), point);
  }

 private:
  /// Each group of `lanes` lanes computes the power of its own harmonic.
  __device__ float term_power(int point, int k, int lanes) const {
    const int z = z_index(point);
    const int w = work_.w_index;
    const Index own_half_bin = fraction(half_bin(point), k);
    const int own_z = z < 0 ? -fraction(-z, k) : fraction(z, k);
    const int own_w = w < 0 ? -fraction(-w, k) : fraction(w, k);
    const float2* taps = as_float2(work_.bank.taps(own_z, own_half_bin & 1, own_w));
    const Index first_bin = first_tap_bin(own_half_bin, own_z, own_w);
    const float2* values = work_.spectrum.values;
    const int end =
        min(Index{2} * template_half_width(own_z, own_w), work_.spectrum.size - first_bin);
    float2 amplitude{};
#pragma unroll 4
    for (int tap = max(-first_bin, Index{0}) + (lane_id() & (lanes - 1)); tap < end; tap += lanes) {
      amplitude = multiply_add(taps[tap], values[first_bin + tap], amplitude);
    }
    for (int distance = 1; distance < lanes; distance *= 2) {
      amplitude.x += __shfl_xor_sync(kAllLanes, amplitude.x, distance);
      amplitude.y += __shfl_xor_sync(kAllLanes, amplitude.y, distance);
    }
    return power_of(amplitude);
  }

  __device__ float term_bound(int point, int k) const {
    const int z = z_index(point);
    const UpperBoundStrip& strip = work_.tile.strips[k * (work_.tile.harmonics >> level_) - 1];
    const int row = fraction(abs(z), k);
    const Index own = fraction(half_bin(point), k);
    const unsigned word = *strip.word((own >> 1) - strip.first_bin, row / 2, own & 1);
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
  FlaggedWindow flagged_;
  int level_;
  Index first_half_bin_;
  int rows_;
};

template <int Warps>
__device__ ArgmaxKey best_of_team(ArgmaxKey own) {
  return Team<Warps>::reduce(own, [](ArgmaxKey a, ArgmaxKey b) { return max(a, b); });
}

/// Lists the window's best point if it exceeds the threshold. The whole team must call it.
template <int Warps>
__device__ void confirm(const ConfirmWork& work, FlaggedWindow flagged) {
  const WindowPoints points(work, flagged);
  const float threshold = work.batch.thresholds[flagged.level];
  ArgmaxKey likeliest = 0;
  points.for_each_flagged<Warps>(
      [&](int point, float bound) { likeliest = max(likeliest, make_key(bound, point)); });
  likeliest = best_of_team<Warps>(likeliest);
  if (key_power(likeliest) <= threshold) {
    return;
  }

  ArgmaxKey best = points.exact(key_point(likeliest));
  points.for_each_flagged<Warps>([&](int point, float bound) {
    bound = point == key_point(likeliest) ? 0.0F : bound;
    while (const unsigned rivals =
               __ballot_sync(kAllLanes, bound > threshold && bound >= key_power(best))) {
      const int lane = __ffs(rivals) - 1;
      best = max(best, points.exact(__shfl_sync(kAllLanes, point, lane)));
      bound = lane_id() == lane ? 0.0F : bound;
    }
  });
  best = best_of_team<Warps>(best);
  if (Team<Warps>::thread() == 0 && key_power(best) > threshold) {
    work.batch.peaks[atomicAdd(&work.batch.counts->peaks, 1U)] = points.peak(best);
  }
}

__device__ bool needs_block(FlaggedWindow flagged) {
  return __popc(flagged.runs) * __popc(flagged.half_bins) > kMostForOneWarp;
}

__global__ void __launch_bounds__(kThreads)
    confirm_kernel(const __grid_constant__ ConfirmWork work) {
  const FlaggedWindow* flagged = work.batch.flagged;
  const Index count = work.batch.counts->flagged;
  for (Index i = blockIdx.x; i < count; i += gridDim.x) {
    if (needs_block(flagged[i])) {
      confirm<kWarps>(work, flagged[i]);
    }
  }
  for (Index i = blockIdx.x + warp_id() * gridDim.x; i < count; i += gridDim.x * kWarps) {
    if (!needs_block(flagged[i])) {
      confirm<1>(work, flagged[i]);
    }
  }
}

}  // namespace

void confirm_peaks(const Stream& stream, const UpperBoundTile& tile, const PeakBatch& batch,
                   const BankView& bank, DeviceRows<const Complex> normalised, Range half_bins,
                   int w_index) {
  const Index blocks = std::min<Index>(kBlocksPerMultiprocessor * stream.device().multiprocessors(),
                                       batch.turns.size() * kBlockWindows);
  launch(stream, confirm_kernel, blocks, kThreads,
         ConfirmWork{tile, batch, bank, PaddedRow(normalised), half_bins, w_index});
}

}  // namespace stretto::gpu
