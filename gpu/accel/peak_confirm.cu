// Finds the exact best point of each flagged peak window.
//
// A team visits only the runs that the screen names, in slices of 16 values of |z|. By direct sums
// over the spectrum, it computes the power at the point with the highest bound, and then at every
// point whose bound reaches the best power so far. So the result does not depend on segments or
// tiles. Cache latency limits the speed, so a team is one warp for a peak of noise, and a block for
// a bright signal.
#include <cmath>
#include <limits>

#include "accel/correlation.cuh"
#include "accel/peak_kernels.hpp"
#include "backend/argmax_key.cuh"

namespace stretto::gpu {
namespace {

constexpr int kWarps = 8;
constexpr int kThreads = kWarps * kWarp;
constexpr int kBlocksPerMultiprocessor = 4;
/// Inflates a bound to cover kErrorSlack, one fp16 ulp, and the rounding error of the direct sums.
constexpr float kBoundMargin = 1.0F + 2.0F * kErrorSlack;
/// A window with more flagged runs than this takes a whole block.
constexpr int kMostForOneWarp = 1;
/// In a slice, a lane takes one half bin at this many values of |z|, with both signs.
constexpr int kLaneRows = 8;
constexpr int kSliceRows = kLaneRows * kWarp / kPeakWindowHalfBins;
static_assert(run_length(1) % kSliceRows == 0);

/// A bound as an fp16 in the high half, and below it the lane and the place among the lane's
/// points. It is 0 for a point that is not searched.
using BoundKey = int;

/// A lane's keys in one slice: [2 * row + is_negative].
struct SliceKeys {
  BoundKey keys[2 * kLaneRows];

  /// The warp's highest key that is below `ceiling`.
  __device__ BoundKey highest_below(BoundKey ceiling) const {
    BoundKey highest = 0;
    unroll<2 * kLaneRows>(
        [&](auto i) { highest = max(highest, keys[i.value] < ceiling ? keys[i.value] : 0); });
    return warp_max(highest);
  }
};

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

  __device__ int slices() const { return work_.bank.max_z_index / kSliceRows + 1; }
  __device__ bool is_flagged(int slice) const {
    const int run = slice >> (__ffs(run_length(work_.tile.harmonics) / kSliceRows) - 1);
    return (flagged_.runs >> run % 32 & 1) != 0;
  }

  /// Sums the bounds of a slice. All lanes must call it.
  __device__ SliceKeys keys_of(int slice) const {
    const int column = lane_id() % kPeakWindowHalfBins;
    const int first_row = slice * kSliceRows + lane_id() / kPeakWindowHalfBins * kLaneRows;
    const int max_row = work_.bank.max_z_index;
    const bool is_searched = (flagged_.half_bins >> column & 1) != 0 &&
                             work_.half_bins.contains(first_half_bin_ + column);
    __half2 sums[kLaneRows];
    unroll<kLaneRows>([&](auto i) { sums[i.value] = halves_of(0); });
#pragma unroll 2
    for (int k = 1; k <= (is_searched ? 1 << level_ : 0); ++k) {
      const UpperBoundStrip& strip = work_.tile.strips[k * (work_.tile.harmonics >> level_) - 1];
      const Index own = fraction(first_half_bin_ + column, k);
      const std::uint32_t* words = strip.word((own >> 1) - strip.first_bin, 0, own & 1);
      unroll<kLaneRows>([&](auto i) {
        const unsigned row = fraction(min(first_row + i.value, max_row), k);
        const unsigned word = __ldg(words + row / 2 * UpperBoundStrip::kQuadStride);
        sums[i.value] = __hadd2(sums[i.value], decode_bounds(word, row % 2));
      });
    }
    SliceKeys slice_keys;
    unroll<2 * kLaneRows>([&](auto i) {
      constexpr bool kIsNegative = i.value % 2 != 0;
      const int row = first_row + i.value / 2;
      const unsigned bits = bits_of(sums[i.value / 2]);
      const bool exists = is_searched && row <= max_row && !(kIsNegative && row == 0);
      slice_keys.keys[i.value] =
          exists ? (kIsNegative ? bits & 0xFFFF0000U : bits << 16) | i.value * kWarp | lane_id()
                 : 0;
    });
    return slice_keys;
  }

  __device__ int point_of(int slice, BoundKey key) const {
    const int lane = key % kWarp;
    const int place = key / kWarp % (2 * kLaneRows);
    const int row = slice * kSliceRows + lane / kPeakWindowHalfBins * kLaneRows + place / 2;
    return lane % kPeakWindowHalfBins * rows_ + work_.bank.max_z_index +
           (place % 2 == 0 ? row : -row);
  }

  /// An upper bound on the harmonic sum of a key's point. Each fp16 addition may have rounded down.
  __device__ float bound_of(BoundKey key) const {
    const float margin = kBoundMargin * (1.0F + 0x1.1p-11F * ((1 << level_) - 1));
    return key >> 16 >= static_cast<int>(kSaturatedBound << 8)
               ? INFINITY
               : __half2float(__ushort_as_half(key >> 16)) * margin / kBoundScale;
  }

  __device__ Peak peak(ArgmaxKey best) const {
    return {half_bin(key_point(best)), z_index(key_point(best)), 1 << level_, key_power(best),
            work_.w_index};
  }

  /// Computes the point's harmonic sum exactly. All lanes must call it with the same point. Half a
  /// warp takes each harmonic, which is enough to load whole cache lines.
  __device__ ArgmaxKey exact(int point) const {
    const int lanes = level_ == 0 ? kWarp : kWarp / 2;
    float sum = 0.0F;
#pragma unroll 1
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

/// Lists the window's best point if it exceeds the threshold. A team of one warp, or of the whole
/// block, must call it together. The two rounds share their code, to spare the instruction cache.
__device__ __forceinline__ void confirm(const ConfirmWork& work, FlaggedWindow flagged, int warps) {
  constexpr BoundKey kNoCeiling = std::numeric_limits<BoundKey>::max();
  const WindowPoints points(work, flagged);
  const float threshold = work.batch.thresholds[flagged.level];
  SliceKeys keys{};
  int held_slice = -1;
  int likeliest = -1;
  ArgmaxKey best = 0;  // The highest bound in the first round, and the highest power in the second.
#pragma unroll 1
  for (int round = 0; round < 2; ++round) {
    if (round == 1) {
      likeliest = key_point(best);
      best = points.exact(likeliest);
    }
    for (int slice = warp_id() & (warps - 1); slice < points.slices(); slice += warps) {
      if (!points.is_flagged(slice)) {
        continue;
      }
      if (slice != held_slice) {
        keys = points.keys_of(held_slice = slice);
      }
      for (BoundKey key = kNoCeiling; (key = keys.highest_below(key)) != 0;) {
        const float bound = points.bound_of(key);
        const int point = points.point_of(slice, key);
        if (round == 0 || bound <= threshold || bound < key_power(best)) {
          best = round == 0 ? max(best, make_key(bound, point)) : best;
          break;
        }
        best = point == likeliest ? best : max(best, points.exact(point));
      }
    }
    if (warps > 1) {
      best = block_reduce(best, [](ArgmaxKey a, ArgmaxKey b) { return max(a, b); });
    }
    if (key_power(best) <= threshold) {
      return;
    }
  }
  if (threadIdx.x % (warps * kWarp) == 0) {
    work.batch.peaks[atomicAdd(&work.batch.counts->peaks, 1U)] = points.peak(best);
  }
}

__global__ void __launch_bounds__(kThreads, kBlocksPerMultiprocessor)
    confirm_kernel(const __grid_constant__ ConfirmWork work) {
  const Index count = work.batch.counts->flagged;
#pragma unroll 1
  for (int warps = kWarps; warps >= 1; warps /= kWarps) {
    const Index team = blockIdx.x + warp_id() / warps * gridDim.x;
    for (Index i = team; i < count; i += gridDim.x * (kWarps / warps)) {
      const FlaggedWindow flagged = work.batch.flagged[i];
      if ((__popc(flagged.runs) > kMostForOneWarp) == (warps > 1)) {
        confirm(work, flagged, warps);
      }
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
