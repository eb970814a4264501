// A block puts some sets of profiles in shared memory, by folding or by a copy, and merges them
// there in place. It then stores them or, after the last merge, tries the boxcars.
//
// A thread takes a column of 8 consecutive bins, at every finer frequency of a merge. Apart from
// one shift that all parts share, the shifts are small and known at compile time. So the thread
// reads each bin of a part once, and the rest is additions of registers. The rate of instructions
// and the reads of shared memory limit the speed about equally.
#include <cuda_pipeline_primitives.h>

#include <algorithm>
#include <cmath>

#include "ffa/ffa_merges.cuh"

namespace stretto::gpu {
namespace {

constexpr int kMaxThreads = 10 * kWarp;
constexpr int kColumnBins = 8;
/// The columns that a block holds: just under 64 KiB, which every GPU has. Each bin of a column has
/// its own row, and the rows start 4 banks apart, so neither consecutive bins nor columns conflict.
constexpr int kPitch = 2044;

/// The profiles in shared memory.
struct Slots {
  float* values;
  int columns;  ///< Of one profile. It is a power of two.

  /// The first bin of a column. The columns wrap around.
  __device__ float* column(int slot, int number) const {
    return values + slot * columns + (number & (columns - 1));
  }
  /// The bin that lies `offset` after that one.
  __device__ float& at(int slot, int number, int offset) const {
    static_assert(kColumnBins == 1 << 3);
    return column(slot, number + (offset >> 3))[(offset & (kColumnBins - 1)) * kPitch];
  }
  __device__ int column_bits() const { return __ffs(columns) - 1; }
};

struct Work {
  FfaMerges merges;
  FfaBatch batch;
  int block_sets;
  float boxcar_scales[kMaxBoxcars];  ///< From a boxcar's sum to its S/N.

  __device__ unsigned first_set() const { return blockIdx.x * block_sets; }
  __device__ int own_sets() const { return min(Index{block_sets}, batch.sets - first_set()); }
  __device__ int own_slots() const { return own_sets() * merges.parts(); }

  /// After the merges, the place in [frequency][segment] of the profile in a slot.
  __device__ unsigned merged_profile(int slot) const {
    const unsigned set = first_set() + slot / merges.parts();
    const unsigned part = slot % merges.parts();
    const unsigned finer =
        part % merges.first_radix * merges.second_radix + part / merges.first_radix;
    return (set / batch.segments * merges.parts() + finer) * batch.segments + set % batch.segments;
  }
};

/// Gives the slots to the warps in turn, and calls body(slot, describe(slot)) on all lanes. The
/// lanes share the work of describing, which has divisions.
template <class Describe, class Body>
__device__ __forceinline__ void for_each_slot(int slots, const Describe& describe,
                                              const Body& body) {
  const int warps = blockDim.x / kWarp;
  for (int first = warp_id(); first < slots; first += kWarp * warps) {
    const auto own = describe(first + lane_id() * warps);
    for (int lane = 0; lane < kWarp && first + lane * warps < slots; ++lane) {
      body(first + lane * warps, own.of_lane(lane));
    }
  }
}

/// The turns that one segment folds, at one coarse frequency.
struct Turns {
  double period;
  int step;  ///< The samples in a bin, in fixed point.
  int first;
  int end;

  __device__ Turns of_lane(int lane) const {
    return {__shfl_sync(kAllLanes, period, lane), __shfl_sync(kAllLanes, step, lane),
            __shfl_sync(kAllLanes, first, lane), __shfl_sync(kAllLanes, end, lane)};
  }
};

/// A warp folds `LaneBins` times 32 bins from `first_bin` on. A lane takes every 32nd.
template <int LaneBins>
__device__ __forceinline__ void fold_bins(const Work& work, const Turns& turns, int first_bin,
                                          float* to) {
  constexpr int kBits = FfaGrid::kFractionBits;
  const FfaGrid& grid = work.merges.grid;
  const int own_bin = first_bin + lane_id();
  float own[LaneBins] = {};
  for (int turn = turns.first; turn < turns.end; ++turn) {
    const Index start = FfaGrid::fixed(static_cast<double>(turn) * turns.period);
    const auto first_sample = static_cast<int>(start >> kBits);
    const auto fraction = static_cast<int>(start & ((1 << kBits) - 1));
    const auto sum_at = [&](int bin) {
      return __ldg(work.batch.sums +
                   min(first_sample + ((fraction + bin * turns.step) >> kBits), grid.samples - 1));
    };
    const float first_sum = sum_at(0);
    const float slope = __fdividef(sum_at(grid.bins) - first_sum, grid.bins);
    unroll<LaneBins>([&](auto i) {
      const int bin = own_bin + i.value * kWarp;
      own[i.value] += fmaf(-slope, bin, sum_at(bin) - first_sum);
    });
  }
  to += own_bin % kColumnBins * kPitch + own_bin / kColumnBins;
  unroll<LaneBins>([&](auto i) { to[i.value * kWarp / kColumnBins] = own[i.value]; });
}

__device__ void fold(const Work& work, Slots slots) {
  constexpr int kLaneBins = 8;
  const FfaGrid& grid = work.merges.grid;
  const auto describe = [&](int slot) {
    const unsigned profile = work.first_set() * work.merges.parts() + slot;
    const int coarse = work.batch.first_coarse + profile / grid.segments;
    const int segment = profile % grid.segments;
    const double period = grid.period_samples(coarse);
    return Turns{period, static_cast<int>(FfaGrid::fixed(period / grid.bins)),
                 static_cast<int>(grid.first_turn(coarse, segment)),
                 static_cast<int>(grid.first_turn(coarse, segment + 1))};
  };
  for_each_slot(work.own_slots(), describe, [&](int slot, const Turns& turns) {
    const bool is_long = grid.bins >= kLaneBins * kWarp;
    for (int bin = 0; bin < grid.bins; bin += is_long ? kLaneBins * kWarp : kWarp) {
      is_long ? fold_bins<kLaneBins>(work, turns, bin, slots.column(slot, 0))
              : fold_bins<1>(work, turns, bin, slots.column(slot, 0));
    }
  });
}

/// In device memory, a profile is [bin of the column][column]. Returns where four of its floats,
/// from `first` on, lie in a slot.
__device__ float4* four_floats(Slots slots, int slot, int first) {
  return reinterpret_cast<float4*>(slots.column(slot, first) +
                                   (first >> slots.column_bits()) * kPitch);
}

__device__ void load(const Work& work, Slots slots) {
  const int bins = work.merges.grid.bins;
  const float* from = work.batch.from + Index{work.first_set()} * work.merges.parts() * bins;
  for (int i = 4 * threadIdx.x; i < work.own_slots() * bins; i += 4 * blockDim.x) {
    __pipeline_memcpy_async(four_floats(slots, i >> (__ffs(bins) - 1), i & (bins - 1)), from + i,
                            sizeof(float4));
  }
  __pipeline_commit();
  __pipeline_wait_prior(0);
}

struct Place {
  unsigned profile;

  __device__ Place of_lane(int lane) const { return {__shfl_sync(kAllLanes, profile, lane)}; }
};

__device__ void store(const Work& work, Slots slots) {
  const int bins = work.merges.grid.bins;
  for_each_slot(
      work.own_slots(), [&](int slot) { return Place{work.merged_profile(slot)}; },
      [&](int slot, Place place) {
        auto* to = reinterpret_cast<float4*>(work.batch.to + Index{place.profile} * bins);
        for (int i = lane_id(); 4 * i < bins; i += kWarp) {
          to[i] = *four_floats(slots, slot, 4 * i);
        }
      });
}

/// A thread's share of one merge: a column of the parts in slots `first`, `first + stride` and so
/// on. The finer frequencies take their places.
struct Share {
  bool exists;  ///< Otherwise it repeats another, and stores nothing.
  int first;
  int stride;
  int column;
  int segment;  ///< After the merge.
};

/// Adds the parts for each finer frequency, and gives the shift that is left to make. The parts'
/// shifts differ as they do in the merged segment `Like`, which is 0 or 1.
template <int Radix, int DriftStep, int Like>
__device__ __forceinline__ void add_parts(Slots slots, const Share& share,
                                          float (&sums)[Radix][kColumnBins], int (&shifts)[Radix]) {
  constexpr FfaGrid kGrid{.drift_step = DriftStep};
  constexpr int kMiddle = Like * Radix + Radix / 2;
  unroll<Radix>([&](auto part) {
    const int slot = share.first + part.value * share.stride;
    unroll<Radix>([&](auto finer) {
      constexpr int kShift = kGrid.shift(Radix, finer.value, Like * Radix + part.value) -
                             kGrid.shift(Radix, finer.value, kMiddle);
      unroll<kColumnBins>([&](auto i) {
        const float value = slots.at(slot, share.column, i.value - kShift);
        sums[finer.value][i.value] = part.value == 0 ? value : sums[finer.value][i.value] + value;
      });
    });
  });
  unroll<Radix>([&](auto finer) {
    constexpr int kShift = kGrid.shift(Radix, finer.value, kMiddle);
    shifts[finer.value] =
        kShift + (2 * finer.value - Radix + 1) * (DriftStep * (share.segment - Like) / 2);
  });
}

/// The whole block must call it.
template <int Radix = 2>
__device__ __forceinline__ void merge(int radix, int drift_step, Slots slots, const Share& share) {
  if constexpr (Radix < kMaxFfaRadix) {
    if (radix > Radix) {
      return merge<Radix + 1>(radix, drift_step, slots, share);
    }
  }
  static_assert(kMaxFfaDriftStep == 2);
  float sums[Radix][kColumnBins];
  int shifts[Radix];
  drift_step == 2          ? add_parts<Radix, 2, 0>(slots, share, sums, shifts)
  : share.segment % 2 == 0 ? add_parts<Radix, 1, 0>(slots, share, sums, shifts)
                           : add_parts<Radix, 1, 1>(slots, share, sums, shifts);
  __syncthreads();
  if (share.exists) {
    unroll<Radix>([&](auto finer) {
      // The shifted bins fall in two columns.
      const int slot = share.first + finer.value * share.stride;
      const int row = shifts[finer.value] & (kColumnBins - 1);
      const int column = share.column + (shifts[finer.value] >> 3);
      float* early = slots.column(slot, column) + row * kPitch;
      float* late = slots.column(slot, column + 1) + (row - kColumnBins) * kPitch;
      unroll<kColumnBins>([&](auto i) {
        (row + i.value < kColumnBins ? early : late)[i.value * kPitch] = sums[finer.value][i.value];
      });
    });
  }
  __syncthreads();
}

/// The first merge joins neighbouring slots. The second joins those of the same finer frequency.
__device__ Share share_of(const Work& work, Slots slots, bool is_first) {
  const FfaMerges& merges = work.merges;
  const unsigned team = threadIdx.x >> slots.column_bits();
  const unsigned teams = is_first ? merges.second_radix : merges.first_radix;  // In a set.
  const int set = team / teams;
  const int member = team % teams;
  const int segment = (work.first_set() + set) % work.batch.segments;
  return {
      set < work.own_sets(),
      min(set, work.own_sets() - 1) * merges.parts() + member * (is_first ? merges.first_radix : 1),
      is_first ? 1 : merges.first_radix, static_cast<int>(threadIdx.x),
      is_first ? segment * merges.second_radix + member : segment};
}

/// The bits of the best S/N of the boxcars that start in a column, with the lowest four replaced by
/// kMaxBoxcars - 1 - boxcar. Floats above 0 sort as their bits do, and integers have a faster
/// maximum.
template <int Boxcar = 0, int Width = 1>
__device__ __forceinline__ int best_boxcar(const Work& work, Slots slots, int slot, int column) {
  if constexpr (Width <= widest_boxcar(kMaxFfaBins)) {
    if (Width <= widest_boxcar(work.merges.grid.bins)) {
      int highest = 0;
      unroll<kColumnBins>([&](auto i) {
        highest = max(highest, __float_as_int(slots.at(slot, column, i.value + Width) -
                                              slots.at(slot, column, i.value)));
      });
      const int snr = __float_as_int(__int_as_float(highest) * work.boxcar_scales[Boxcar]);
      return max((snr | (kMaxBoxcars - 1)) - Boxcar,
                 best_boxcar<Boxcar + 1, next_boxcar(Width)>(work, slots, slot, column));
    }
  }
  return 0;
}

__device__ void try_boxcars(const Work& work, Slots slots) {
  for_each_slot(
      work.own_slots(), [&](int slot) { return Place{work.merged_profile(slot)}; },
      [&](int slot, Place place) {
        int best = 0;
        for (int column = lane_id(); column < slots.columns; column += kWarp) {
          best = max(best, best_boxcar(work, slots, slot, column));
        }
        best = warp_max(best);
        if (lane_id() == 0) {
          const auto trial = static_cast<std::uint64_t>(work.batch.first_trial + place.profile);
          atomicMax(&work.batch.cells[trial / kFfaCellTrials],
                    make_key(__int_as_float(best & -kMaxBoxcars),
                             trial % kFfaCellTrials * kMaxBoxcars + (~best & (kMaxBoxcars - 1))));
        }
      });
}

__global__ void __launch_bounds__(kMaxThreads, 2) merge_kernel(const __grid_constant__ Work work) {
  extern __shared__ __align__(16) float values[];
  const FfaMerges& merges = work.merges;
  const Slots slots{values, merges.grid.bins / kColumnBins};
  work.batch.sums != nullptr ? fold(work, slots) : load(work, slots);
  __syncthreads();
#pragma unroll 1
  for (int i = 0; i < merges.count(); ++i) {
    merge(i == 0 ? merges.first_radix : merges.second_radix, merges.grid.drift_step, slots,
          share_of(work, slots, i == 0));
  }
  work.batch.cells != nullptr ? try_boxcars(work, slots) : store(work, slots);
}

int threads_per_set(const FfaMerges& merges) {
  return merges.grid.bins / kColumnBins *
         (merges.count() == 1 ? 1 : std::max(merges.first_radix, merges.second_radix));
}

int sets_per_block(const FfaMerges& merges) {
  return std::min(kMaxThreads / threads_per_set(merges),
                  kPitch * kColumnBins / (merges.parts() * merges.grid.bins));
}

}  // namespace

FfaMerges::FfaMerges(const FfaGrid& band_grid, std::span<const int> radices_left)
    : grid(band_grid), first_radix(radices_left.front()) {
  second_radix = radices_left.size() > 1 ? radices_left[1] : 1;
  if (sets_per_block(*this) == 0) {
    second_radix = 1;
  }
}

void merge_profiles(const Stream& stream, const FfaMerges& merges, const FfaBatch& batch) {
  Work work{merges, batch, sets_per_block(merges), {}};
  const int bins = merges.grid.bins;
  for (int boxcar = 0, width = 1; width <= widest_boxcar(bins); width = next_boxcar(width)) {
    work.boxcar_scales[boxcar++] = static_cast<float>(bins / std::sqrt(width * (bins - width)));
  }
  const auto threads =
      static_cast<unsigned>(round_up(work.block_sets * threads_per_set(merges), kWarp));
  launch_with_shared(
      stream, merge_kernel,
      {blocks_for(batch.sets, work.block_sets), threads, kColumnBins * kPitch * kBytes<float>},
      work);
}

}  // namespace stretto::gpu
