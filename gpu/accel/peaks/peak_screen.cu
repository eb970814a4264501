// Harmonic sums over the plane of bounds.
//
// A thread takes one half bin and loops over |z| in runs. It makes one sum for each quad, with +z
// and -z in the two halves of a half2. The mapping from a run's bounds to its sums is known at
// compile time, and each bound is loaded once per run. Harmonic k of h reads (k / h)^2 of the
// plane, so memory and the number of requests to the L2 cache limit the speed.
#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "accel/peaks/peak_bounds.cuh"

namespace stretto::gpu {
namespace {

constexpr int kThreads = kBlockWindows * kPeakWindowHalfBins;
#if __CUDA_ARCH__ == 750
constexpr int kManyBlocks = 1024 / kThreads;  // Turing runs no more threads than that.
#else
constexpr int kManyBlocks = 10;
#endif
constexpr int kSliceQuads = kSliceRows / 2;

__device__ __forceinline__ float greater_half(__half2 pair) {
  return fmaxf(__low2float(pair), __high2float(pair));
}

/// What a thread has found at one level.
struct Passed {
  unsigned slices = 0;
  int highest = 0;  ///< The bits of the highest sum, above a byte that holds its slice.

  __device__ void add(int slice, float sum) {
    slices |= 1U << slice % 32;
    highest = max(highest, __float_as_int(sum) | slice);
  }
};
static_assert(kMaxZ / 2 / kSliceRows <= 0xFF);

template <int Harmonics>
class ColumnScreen {
 public:
  static constexpr int kLevels = std::bit_width(unsigned{Harmonics});

  __device__ __forceinline__ ColumnScreen(const UpperBoundTile& tile, const PeakBatch& batch,
                                          Index half_bin)
      : tile_(tile), half_bin_(half_bin) {
    unroll<kLevels>([&](auto level) {
      const __half own =
          __float2half_rd(batch.thresholds[level.value] * (1.0F / power_per_sum(1 << level.value)));
      thresholds_[level.value] = {own, own};
    });
    const int quads = tile.strips[Harmonics - 1].quads;
    const int last = (quads - 1) / kRunQuads;
#pragma unroll 1
    for (int run = 0; run < last; ++run) {
      screen_run<kRunQuads, false>(run);
    }
    quads - last* kRunQuads <= kRunQuads / 4 ? screen_run<kRunQuads / 4, true>(last)
                                             : screen_run<kRunQuads, true>(last);
  }

  Passed passed[kLevels];

 private:
  /// With so many, every harmonic's run starts on a word.
  static constexpr int kRunQuads = std::max(kSliceQuads, Harmonics* kWordRows / 2);

  /// Adds the harmonics at fractions K / Harmonics, (K + Step) / Harmonics and so on, up to 1. In
  /// the last run, sums beyond the bank's largest |z| have missing or extra terms, which at worst
  /// flags a window needlessly.
  template <int K, int Step, bool IsLast, int Quads>
  __device__ __forceinline__ void add_harmonics(int run, __half2 (&sums)[Quads]) const {
    constexpr int kWords = subharmonic(2 * Quads - 1, K, Harmonics) / kWordRows + 1;
    constexpr int kStride = UpperBoundStrip::kWordStride;
    const int first_word = run * (kRunQuads * K / Harmonics / 2);
    const std::uint32_t* column = column_of<Harmonics, K>(tile_, half_bin_) + first_word * kStride;
    unsigned words[kWords];
    unroll<kWords>([&](auto i) {
      const bool exists = !IsLast || 2 * i.value < tile_.strips[K - 1].quads - 2 * first_word;
      words[i.value] = exists ? __ldg(column + i.value * kStride) : 0;
    });
    unroll<Quads>([&](auto quad) {
      // The harmonics of a quad's two values of |z| may fall in two quads.
      constexpr int kEven = subharmonic(2 * quad.value, K, Harmonics);
      constexpr int kOdd = subharmonic(2 * quad.value + 1, K, Harmonics);
      __half2 bounds = decode_bounds(words[kEven / kWordRows], kEven);
      if constexpr (kOdd / 2 != kEven / 2) {
        bounds = __hmax2(bounds, decode_bounds(words[kOdd / kWordRows], kOdd));
      }
      sums[quad.value] = K == Harmonics ? bounds : __hadd2(sums[quad.value], bounds);
    });
    if constexpr (K + Step < Harmonics) {
      add_harmonics<K + Step, Step, IsLast>(run, sums);
    }
  }

  /// Takes a run through one level, and then through those above it. Fills highest[level][slice].
  template <int Level, bool IsLast, int Quads, int Slices>
  __device__ __forceinline__ void add_levels(int run, __half2 (&sums)[Quads],
                                             __half2 (&highest)[kLevels][Slices]) const {
    constexpr int kFirst = Harmonics >> Level;
    add_harmonics<kFirst, 2 * kFirst, IsLast>(run, sums);
    unroll<Quads>([&](auto quad) {
      __half2& own = highest[Level][quad.value / kSliceQuads];
      own = quad.value % kSliceQuads == 0 ? sums[quad.value] : __hmax2(own, sums[quad.value]);
    });
    if constexpr (Level + 1 < kLevels) {
      add_levels<Level + 1, IsLast>(run, sums, highest);
    }
  }

  /// Screens the first `Quads` of a run. Few runs pass, so one test comes before those of the
  /// slices.
  template <int Quads, bool IsLast>
  __device__ __forceinline__ void screen_run(int run) {
    constexpr int kSlices = ceil_div(Quads, kSliceQuads);
    __half2 sums[Quads];
    __half2 highest[kLevels][kSlices];
    add_levels<0, IsLast>(run, sums, highest);
    __half2 excess = __float2half2_rn(-1.0F);
    unroll<kLevels * kSlices>([&](auto i) {
      constexpr int kLevel = i.value / kSlices;
      excess = __hmax2(excess, __hsub2(highest[kLevel][i.value % kSlices], thresholds_[kLevel]));
    });
    if (greater_half(excess) < 0.0F) {
      return;
    }
    unroll<kLevels * kSlices>([&](auto i) {
      constexpr int kLevel = i.value / kSlices;
      const float sum = greater_half(highest[kLevel][i.value % kSlices]);
      if (sum >= __low2float(thresholds_[kLevel])) {
        passed[kLevel].add(run * (kRunQuads / kSliceQuads) + i.value % kSlices, sum);
      }
    });
  }

  const UpperBoundTile& tile_;
  Index half_bin_;
  __half2 thresholds_[kLevels];  // For sums of bounds, in both halves.
};

/// The thread's half bin, counted from the tile's first.
__device__ __forceinline__ Index own_point(const PeakBatch& batch) {
  const Index turn = batch.turns.begin + blockIdx.x;
  return (batch.block_order != nullptr ? batch.block_order[turn] : turn) * kThreads + threadIdx.x;
}

/// Lists each window of the warp in which some lane's sums passed. All lanes must call it.
__device__ __forceinline__ void flag_window(const PeakBatch& batch, int level, Passed passed) {
  const unsigned lanes = __ballot_sync(kAllLanes, passed.slices != 0);
  if (lanes == 0) {
    return;
  }
  for (int distance = 1; distance < kPeakWindowHalfBins; distance *= 2) {
    passed.slices |= __shfl_xor_sync(kAllLanes, passed.slices, distance);
    passed.highest = max(passed.highest, __shfl_xor_sync(kAllLanes, passed.highest, distance));
  }
  const Index window = own_point(batch) / kPeakWindowHalfBins;
  if (lane_id() % kPeakWindowHalfBins == 0 && passed.slices != 0 && window < batch.windows.size()) {
    static_assert(kPeakWindowHalfBins == 16, "the cast keeps this window's lanes");
    batch.flagged[atomicAdd(&batch.counts->flagged, 1U)] = {
        static_cast<std::uint32_t>(window), passed.slices,
        static_cast<std::uint16_t>(lanes >> lane_id()), static_cast<std::uint8_t>(level),
        static_cast<std::uint8_t>(passed.highest)};
  }
}

// Up to 8 harmonics, a thread has few enough sums to make room for more warps, which hide latency.
template <int Harmonics>
__global__ void __launch_bounds__(kThreads, Harmonics <= 8 ? kManyBlocks : 1)
    screen_kernel(const __grid_constant__ UpperBoundTile tile,
                  const __grid_constant__ PeakBatch batch) {
  const Index points = batch.windows.size() * kPeakWindowHalfBins;
  const ColumnScreen<Harmonics> screen(
      tile, batch, batch.windows.begin * kPeakWindowHalfBins + min(own_point(batch), points - 1));
  unroll<ColumnScreen<Harmonics>::kLevels>(
      [&](auto level) { flag_window(batch, level.value, screen.passed[level.value]); });
}

}  // namespace

// The block at frequency f reads the plane at 3/4 f, 1/2 f and so on, as do the blocks there. On a
// scale of 53 equal steps to the octave, those ratios are whole numbers of steps, to 0.3% of one.
// So all the steps are swept together, and the L2 cache serves a quarter of the reads.
std::vector<std::uint32_t> order_blocks(Range windows) {
  constexpr double kStepsPerOctave = 53.0;
  // This is a counting sort, by the place within the step. A GPU runs the blocks of many places at
  // once, so a finer order would gain nothing.
  constexpr int kPlaces = 4096;
  std::vector<int> places;
  std::vector<std::uint32_t> turns(kPlaces);  // [place]: its count of blocks, then its next turn.
  for (Index first = windows.begin; first < windows.end; first += kBlockWindows) {
    const double steps = kStepsPerOctave * std::log2(first + 0.5 * kBlockWindows);
    places.push_back(static_cast<int>(steps * kPlaces) % kPlaces);
    ++turns[places.back()];
  }
  std::exclusive_scan(turns.begin(), turns.end(), turns.begin(), 0U);
  std::vector<std::uint32_t> order(places.size());
  for (std::uint32_t block = 0; block < places.size(); ++block) {
    order[turns[places[block]]++] = block;
  }
  return order;
}

void screen_windows(const Stream& stream, const UpperBoundTile& tile, const PeakBatch& batch) {
  static_assert(kWarp % kPeakWindowHalfBins == 0);
  with_harmonics(tile.harmonics, [&](auto harmonics) {
    launch_with_cache(stream, screen_kernel<harmonics.value>, batch.turns.size(), kThreads, tile,
                      batch);
  });
}

}  // namespace stretto::gpu
