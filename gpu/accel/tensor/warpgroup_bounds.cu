// The bounds without jerk, by Hopper's products for a warpgroup. See tensor_tiles.cuh.
//
// A product takes a set of four groups, whose taps the tensor cores read from shared memory. A
// block is one warpgroup, and a multiprocessor holds two: one encodes its sums while the other
// multiplies. The tensor cores and the rate of instructions limit the speed about equally.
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
      first_steps[count + 1] =
          first_steps[count] +
          static_cast<int>(round_up(layer.steps(group + kSetGroups - 1), kStepsAtOnce));
    }
  }

  constexpr int steps(int set) const { return first_steps[set + 1] - first_steps[set]; }

  int first_group;
  int count = 0;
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

/// The edge tap of a template of whole bins, and how far below the centre it lies.
struct alignas(16) Edge {
  float2 tap;
  int distance;
};

/// [set][matrix][lane_column()]
using Edges = Edge[kMaxSets][kProductMatrices][kGroupQuads];

/// Each warp copies one group of every set, and pads it with zeros.
__device__ void load_taps(const Work& work, int parity, StepTaps* taps, Edges& edges) {
  static_assert(kSetGroups * kWarp == kThreads);
  for (int set = 0; set < work.sets.count; ++set) {
    const int group = work.sets.first_group + set * kSetGroups + warp_id();
    const int own_steps = group < 0 ? 0 : work.layer.steps(group);
    const int first = work.sets.first_steps[set];
    if (const int odd = lane_row(); odd < 2) {
      const int z_index = 2 * (kGroupQuads * max(group, 0) + lane_column()) + odd;
      edges[set][2 * warp_id() + odd][lane_column()] = {
          reinterpret_cast<const float2*>(work.rows_of(max(group, 0), parity))[odd],
          template_half_width(min(z_index, work.layer.max_z_index))};
    }
#pragma unroll 2
    for (int step = 0; step < work.sets.steps(set); ++step) {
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

/// One lane's share of a tile. All sets run the same code, so that it fits the instruction cache.
template <int Parity>
class Tile {
 public:
  /// The tile starts at `first_bin` of the spectrum, and at `column` of the strip.
  __device__ __forceinline__ Tile(const Work& work, const BlockSpectrum& spectrum, int first_bin,
                                  Index column, int steps)
      : work_(work),
        bins_(spectrum.bins + kHaloBins + first_bin + kLaneBins * lane_row()),
        quads_(column < work.strip.bins ? min(work.strip.quads, kGroupQuads * work.layer.groups)
                                        : 0),
        to_(reinterpret_cast<uint4*>(
            work.strip.word(column + kLaneBins * lane_row(), lane_column(), Parity))) {
    const int bin = kHaloBins + first_bin + kLaneBins * lane_row();
    float power = spectrum.power[bin / kLaneBins];
    unroll<kMaxSteps / kStepsAtOnce>([&](auto some) {
      constexpr int kFirst = some.value * kStepsAtOnce;
      if (kFirst < steps) {
        unroll<kStepsAtOnce>([&](auto i) {
          power += pair_bins<1, Parity>(spectrum, bin, kFirst + i.value, pairs_ + kFirst + i.value);
        });
      } else {
        unroll<kStepsAtOnce * kLaneBins>(
            [&](auto i) { pairs_[kFirst + i.value / kLaneBins][i.value % kLaneBins] = {}; });
      }
      reached_powers_[some.value] = power;
    });
  }

  __device__ __forceinline__ void write(int set, const StepTaps* taps,
                                        const Edges& all_edges) const {
    const int first_group = work_.sets.first_group + set * kSetGroups;
    const int steps = work_.sets.steps(set);
    float reached_power = 0.0F;
    unroll<kMaxSteps / kStepsAtOnce>([&](auto some) {
      reached_power =
          some.value * kStepsAtOnce < steps ? reached_powers_[some.value] : reached_power;
    });
    Edge edges[kProductMatrices] = {};
    unroll<Parity == 0 ? kProductMatrices : 0>(
        [&](auto i) { edges[i.value] = all_edges[set][i.value][lane_column()]; });
    unsigned words[kSetGroups][kLaneBins] = {};
    unroll<kLaneBins>([&](auto bin) {
      WarpgroupProduct product;
      product.start([&](int step) { return pairs_[step][bin.value]; },
                    taps + work_.sets.first_steps[set], steps);
      __half2 edge_bins[kProductMatrices] = {};
      unroll<Parity == 0 ? kProductMatrices : 0>(
          [&](auto i) { edge_bins[i.value] = bins_[bin.value - edges[i.value].distance]; });
      const float4* sums = product.finish();
      const auto encode = [&](int i) {
        return encode_signs(Parity == 0 ? add_edge(sums[i], edges[i].tap, edge_bins[i]) : sums[i],
                            reached_power);
      };
      const auto encode_group = [&](int i) {
        words[i][bin.value] = join_word(encode(2 * i), encode(2 * i + 1));
      };
      encode_group(2);
      encode_group(3);
      if (first_group + 1 >= 0) {
        encode_group(0);
        encode_group(1);
      }
    });
    unroll<kSetGroups>([&](auto i) {
      const unsigned* own = words[i.value];
      const int first_quad = kGroupQuads * (first_group + i.value);
      if (first_quad >= 0 && first_quad + lane_column() < quads_) {
        __stcs(to_ + first_quad * (UpperBoundStrip::kQuadStride / kLaneBins),
               uint4{own[0], own[1], own[2], own[3]});
      }
    });
  }

 private:
  const Work& work_;
  const __half2* bins_;  // The first of the lane's.
  int quads_;  // Those to write. A warp past the end of the strip only keeps the others company.
  uint4* to_;  // The lane's words in group 0.
  float reached_powers_[kMaxSteps / kStepsAtOnce];
  uint4 pairs_[kMaxSteps][kLaneBins];
};

template <int Parity>
__device__ __forceinline__ void write_tile(const Work& work, const BlockSpectrum& spectrum,
                                           const StepTaps* taps, const Edges& edges, int first_bin,
                                           Index column) {
  const int groups = min(work.layer.groups, (work.strip.quads + kGroupQuads - 1) / kGroupQuads);
  const int sets = (groups - work.sets.first_group + kSetGroups - 1) / kSetGroups;
  const Tile<Parity> tile(work, spectrum, first_bin, column, work.sets.steps(sets - 1));
#pragma unroll 1
  for (int set = 0; set < sets; ++set) {
    tile.write(set, taps, edges);
  }
}

// Grid: [parity][bins].
__global__ void __launch_bounds__(kThreads, 2)
    warpgroup_kernel(PaddedRow spectrum, const __grid_constant__ Work work) {
  extern __shared__ StepTaps taps[];
  __shared__ BlockSpectrum own;
  __shared__ Edges edges;
  load_taps(work, blockIdx.y, taps, edges);
  const Index begin = Index{blockIdx.x} * kBlockSpans * kBlockBins;
  const Index end = min(begin + kBlockSpans * kBlockBins, work.strip.bins);
  for (Index first = begin; first < end; first += kBlockBins) {
    own.load(spectrum, work.strip.first_bin + first - kHaloBins);
    __syncthreads();
#pragma unroll 1
    for (int step = 0; step < kBlockBins && first + step < end;
         step += kThreads / kWarp * kTileBins) {
      const int bin = step + kTileBins * warp_id();
      blockIdx.y == 0 ? write_tile<0>(work, own, taps, edges, bin, first + bin)
                      : write_tile<1>(work, own, taps, edges, bin, first + bin);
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
                     {dim3(blocks_for(strip.bins, kBlockSpans * kBlockBins), 2), kThreads,
                      sets.first_steps[sets.count] * kBytes<StepTaps>},
                     spectrum, Work{layer, sets, table, strip});
}

}  // namespace stretto::gpu::tensor
