// The bounds without jerk, by Hopper's products for a warpgroup. See tensor_tiles.cuh.
//
// A product takes a set of four groups, whose taps the tensor cores read from shared memory. A
// block is one warpgroup, and a multiprocessor holds two: one encodes its sums while the other
// multiplies. The tensor cores and the rate of instructions limit the speed about equally.
#include <algorithm>

#include "accel/tensor/warpgroup_product.cuh"

namespace stretto::gpu::tensor {
namespace {

constexpr int kSetGroups = kProductMatrices / 2;
constexpr int kMaxSteps = TensorBounds::kMaxSteps;
constexpr int kMaxSets = 4;
static_assert(template_half_width(2 * kGroupQuads * kSetGroups * kMaxSets) > kMaxSteps * kStepTaps);
/// A block keeps its taps for this many spans of kBlockBins.
constexpr int kBlockSpans = 2;

/// A set takes as many steps as its widest group. So the sets are counted off from the widest
/// group, and the first may begin before group 0.
struct Sets {
  explicit Sets(const Layer& layer)
      : first_group(layer.groups - static_cast<int>(round_up(layer.groups, kSetGroups))) {
    for (int group = 0, row = 0; group < layer.groups; row += layer.rows(group++)) {
      group_rows[group] = row;
    }
    for (int group = first_group; group < layer.groups; group += kSetGroups, ++count) {
      const int steps = layer.steps(group + kSetGroups - 1);
      first_steps[count + 1] = first_steps[count] + steps;
      std::fill(within + steps, within + kMaxSteps + 1, count + 1);
    }
  }

  int first_group;
  int count = 0;
  int within[kMaxSteps + 1] = {};              ///< [n]: how many sets have at most n steps.
  int first_steps[kMaxSets + 1] = {};          ///< Where each set's StepTaps begin.
  int group_rows[kMaxSets * kSetGroups] = {};  ///< Where each group begins in a parity's table.
};

struct Work {
  Layer layer;
  Sets sets;
  const uint4* table;
  UpperBoundStrip strip;

  /// The lane's place in a group's first row.
  __device__ const uint4* rows_of(int group, int parity) const {
    return table + (parity * layer.parity_rows + sets.group_rows[group]) * kWarp + lane_id();
  }
};

/// Each warp copies one group of every set, and pads it with zeros.
__device__ void load_taps(const Work& work, int parity, StepTaps* taps) {
  static_assert(kSetGroups * kWarp == kThreads);
  for (int set = 0; set < work.sets.count; ++set) {
    const int group = work.sets.first_group + set * kSetGroups + warp_id();
    const int own_steps = group < 0 ? 0 : work.layer.steps(group);
    const int first = work.sets.first_steps[set];
#pragma unroll 4
    for (int step = 0; first + step < work.sets.first_steps[set + 1]; ++step) {
      const uint4 row =
          step < own_steps ? __ldg(work.rows_of(group, parity) + (1 + step) * kWarp) : uint4{};
      auto* words = taps[first + step].words + 2 * warp_id();
      words[0][0][lane_id()] = row.x;
      words[0][1][lane_id()] = row.y;
      words[1][0][lane_id()] = row.z;
      words[1][1][lane_id()] = row.w;
    }
  }
  publish_taps();
}

/// One lane's share of a tile. Each step's bins are paired once, when the first set needs them.
template <int Parity>
class Tile {
 public:
  /// The tile starts at `first_bin` of the spectrum, and at `column` of the strip.
  __device__ Tile(const Work& work, const BlockSpectrum& spectrum, const StepTaps* taps,
                  int first_bin, Index column)
      : work_(work),
        spectrum_(spectrum),
        taps_(taps),
        bin_(kHaloBins + first_bin + kLaneBins * lane_row()),
        quads_(column < work.strip.bins ? min(work.strip.quads, kGroupQuads * work.layer.groups)
                                        : 0),
        to_(reinterpret_cast<uint4*>(work.strip.word(column, 0, Parity)) + lane_row()),
        reached_power_(spectrum.power[bin_ / kLaneBins]) {}

  /// Takes the sets from `set` up to `end`, which have at least `Steps` steps.
  template <int Steps = 1>
  __device__ __forceinline__ void write(int set, int end) {
    reached_power_ += pair_bins<1, Parity>(spectrum_, bin_, Steps - 1, pairs_ + Steps - 1);
#pragma unroll 1
    for (; set < min(end, work_.sets.within[Steps]); ++set) {
      write_set<Steps>(set);
    }
    if constexpr (Steps < kMaxSteps) {
      if (set < end) {
        write<Steps + 1>(set, end);
      }
    }
  }

 private:
  struct Edge {
    float2 tap;
    const __half2* bin;  ///< Where that tap lies for the lane's first bin.
  };

  __device__ Edge edge_of(int group, int odd) const {
    const int z_index = 2 * (kGroupQuads * group + lane_column()) + odd;
    return {__ldg(reinterpret_cast<const float2*>(work_.rows_of(group, 0)) + odd),
            spectrum_.bins + bin_ - template_half_width(min(z_index, work_.layer.max_z_index))};
  }

  template <int Steps>
  __device__ __forceinline__ void write_set(int set) const {
    const int first_group = work_.sets.first_group + set * kSetGroups;
    Edge edges[kProductMatrices] = {};
    unsigned words[kSetGroups][kLaneBins];
    unroll<kLaneBins>([&](auto bin) {
      WarpgroupProduct product;
      product.start<Steps>([&](int step) { return pairs_[step][bin.value]; },
                           taps_ + work_.sets.first_steps[set]);
      __half2 edge_bins[kProductMatrices] = {};
      unroll<Parity == 0 ? kProductMatrices : 0>([&](auto i) {
        if constexpr (bin.value == 0) {
          edges[i.value] = edge_of(max(first_group + i.value / 2, 0), i.value % 2);
        }
        edge_bins[i.value] = edges[i.value].bin[bin.value];
      });
      const float4* sums = product.finish();
      const auto encode = [&](int i) {
        return encode_signs(Parity == 0 ? add_edge(sums[i], edges[i].tap, edge_bins[i]) : sums[i],
                            reached_power_);
      };
      unroll<kSetGroups>([&](auto i) {
        words[i.value][bin.value] = join_word(encode(2 * i.value), encode(2 * i.value + 1));
      });
    });
    unroll<kSetGroups>([&](auto i) {
      const unsigned* own = words[i.value];
      if (const int quad = kGroupQuads * (first_group + i.value) + lane_column();
          0 <= quad && quad < quads_) {
        __stcs(to_ + quad * (UpperBoundStrip::kQuadStride / kLaneBins),
               uint4{own[0], own[1], own[2], own[3]});
      }
    });
  }

  const Work& work_;
  const BlockSpectrum& spectrum_;
  const StepTaps* taps_;
  int bin_;    // The first of the lane's bins in spectrum_.
  int quads_;  // Those to write. A warp past the end of the strip only keeps the others company.
  uint4* to_;  // The lane's words of quad 0.
  float reached_power_;
  uint4 pairs_[kMaxSteps][kLaneBins];
};

// Grid: [bins][parity].
__global__ void __launch_bounds__(kThreads, 2)
    warpgroup_kernel(PaddedRow spectrum, const __grid_constant__ Work work) {
  extern __shared__ StepTaps taps[];
  __shared__ BlockSpectrum own;
  const int parity = blockIdx.x % 2;
  load_taps(work, parity, taps);
  const int groups = min(work.layer.groups, (work.strip.quads + kGroupQuads - 1) / kGroupQuads);
  const int sets = (groups - work.sets.first_group + kSetGroups - 1) / kSetGroups;
  const Index begin = Index{blockIdx.x / 2} * kBlockSpans * kBlockBins;
  const Index end = min(begin + kBlockSpans * kBlockBins, work.strip.bins);
  for (Index first = begin; first < end; first += kBlockBins) {
    own.load(spectrum, work.strip.first_bin + first - kHaloBins);
    __syncthreads();
#pragma unroll 1
    for (int step = 0; step < kBlockBins && first + step < end;
         step += kThreads / kWarp * kTileBins) {
      const int bin = step + kTileBins * warp_id();
      if (parity == 0) {
        Tile<0>(work, own, taps, bin, first + bin).write(0, sets);
      } else {
        Tile<1>(work, own, taps, bin, first + bin).write(0, sets);
      }
    }
    __syncthreads();
  }
}

__global__ void probe_kernel(bool* has_products) {
  *has_products = kHasWarpgroupProducts;
}

}  // namespace

bool has_warpgroup_products(const Stream& stream) {
  const Array<bool> answer = stream.pinned_array<bool>(1);
  launch(stream, probe_kernel, 1, 1, answer.data());
  stream.finish("describe the GPU");
  return *answer.data();
}

void write_by_warpgroups(const Stream& stream, PaddedRow spectrum, const Layer& layer,
                         const uint4* table, const UpperBoundStrip& strip) {
  const Sets sets(layer);
  launch_with_shared(stream, warpgroup_kernel,
                     {2 * blocks_for(strip.bins, kBlockSpans * kBlockBins), kThreads,
                      sets.first_steps[sets.count] * kBytes<StepTaps>},
                     spectrum, Work{layer, sets, table, strip});
}

}  // namespace stretto::gpu::tensor
