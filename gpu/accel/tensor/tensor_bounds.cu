// The table of templates, and the kernel that applies tensor_tiles.cuh to a group of them at a
// time. The registers allow few warps, so each warp keeps the tensor cores busy itself: it finishes
// one set of sums while they work on the next. Hopper's products for four warps at once (wgmma) are
// no faster here, and take as much energy.
#include <cmath>

#include "accel/tensor/tensor_tiles.cuh"

namespace stretto::gpu {
namespace {

using namespace tensor;

constexpr Index kRowBytes = kWarp * kBytes<uint4>;

/// One template of a z >= 0, as it applies to Y.
class Template {
 public:
  __device__ Template(const BankView& bank, int z_index, int parity, int w_index)
      : taps_(z_index <= bank.max_z_index ? as_float2(bank.taps(z_index, parity, w_index))
                                          : nullptr),
        z_index_(z_index),
        parity_(parity),
        half_width_(template_half_width(z_index, w_index)) {}

  /// The factor of the sum (`sign` is 1) or the difference (-1) of the two bins at a distance.
  __device__ float2 paired(int distance, float sign) const {
    if (distance >= half_width_) {
      return {};
    }
    // At a whole bin, the two at distance 0 are the same one.
    const float share = distance + parity_ == 0 ? 0.25F : 0.5F;
    return share * (tap(half_width_ + distance) + sign * tap(half_width_ - parity_ - distance));
  }

  __device__ float2 edge() const { return parity_ == 0 ? tap(0) : float2{}; }

 private:
  /// Takes out the power of i that template_bank.cpp puts into each tap.
  __device__ float2 tap(int index) const {
    float2 value = taps_ != nullptr ? taps_[index] : float2{};
    const int twice_q = 2 * (half_width_ - index) - parity_;
    for (int turns = (twice_q - z_index_) & 3; turns > 0; --turns) {
      value = times_i(value);
    }
    return value;
  }

  const float2* taps_;
  int z_index_;
  int parity_;
  int half_width_;
};

// One warp for each parity. It runs only when a plan is set up.
__global__ void table_kernel(BankView bank, Layer layer, uint4* table) {
  const int parity = blockIdx.x;
  uint4* row = table + (layer.first_row + parity * layer.parity_rows) * kWarp + lane_id();
  for (int group = 0; group < layer.groups; ++group) {
    const auto member = [&](int quad, int odd, int w_sign = 1) {
      return Template(bank, 2 * (kGroupQuads * group + quad) + odd, parity, w_sign * layer.w_index);
    };
    const int parts = layer.w_index == 0 ? 1 : 2;
    for (int part = 0; part < parts; ++part, row += kWarp) {
      const float2 even_edge = member(lane_column(), 0, 1 - 2 * part).edge();
      const float2 odd_edge = member(lane_column(), 1, 1 - 2 * part).edge();
      *reinterpret_cast<float4*>(row) = {even_edge.x, even_edge.y, odd_edge.x, odd_edge.y};
    }
    for (int item = 0; item < parts * layer.steps(group); ++item, row += kWarp) {
      const auto two_taps = [&](int odd, int offset) {
        const Template own = member(lane_row() / 2, odd);
        const int distance = kStepTaps * (item / parts) + 4 * lane_column() + offset;
        const float sign = item % parts == 0 ? 1.0F : -1.0F;
        const float2 first = own.paired(distance, sign);
        const float2 second = own.paired(distance + 1, sign);
        return bits_of(lane_row() % 2 == 0 ? __floats2half2_rn(first.x, second.x)
                                           : __floats2half2_rn(first.y, second.y));
      };
      *row = {two_taps(0, 0), two_taps(0, 2), two_taps(1, 0), two_taps(1, 2)};
    }
  }
}

/// The strip of a w >= 0, and the words of that of -w, which has the same shape.
struct Strips {
  UpperBoundStrip own;
  std::uint32_t* mirror;
};

/// One lane's share of a tile. Groups come in order of width, so each step's bins are paired once,
/// when the first group needs them.
template <bool Jerk, int MaxSteps, int Parity>
class Tile {
 public:
  __device__ Tile(const BlockSpectrum& spectrum, const Layer& layer, int first_bin)
      : spectrum_(spectrum), layer_(layer), bin_(kHaloBins + first_bin + kLaneBins * lane_row()) {}

  /// `column` is the tile's first bin in the strips.
  __device__ void write(const uint4* table, const Strips& strips, Index column) {
    row_ = table + (layer_.first_row + Parity * layer_.parity_rows) * kWarp + lane_id();
    to_ = reinterpret_cast<uint2*>(strips.own.word(
        column + kLaneBins * lane_row() + lane_column() % 2 * kStoredWords, lane_column(), Parity));
    reached_power_ = spectrum_.power[bin_ / kLaneBins];
    const int groups =
        min(layer_.groups_within[MaxSteps], (strips.own.quads + kGroupQuads - 1) / kGroupQuads);
    write_from<1>(0, groups, strips);
    if constexpr (!Jerk) {
      if (const uint2 words = finish_group(); has_quad(groups - 1, strips)) {
        __stcs(to_, words);
      }
    }
  }

 private:
  static constexpr int kParts = Jerk ? 2 : 1;
  static constexpr int kStoredWords = 2;  // By a lane, at once.
  static constexpr int kGroupStride = kGroupQuads / 2 * UpperBoundStrip::kWordStride / kStoredWords;

  /// One template's a Re Y, b Re Y, a Im Y and b Im Y at the lane's bins, without its edge tap.
  struct Sums {
    float4 of_bin[kLaneBins] = {};
    float2 edge_tap = {};
    int edge_bin = 0;  ///< Where that tap lies for the first bin.
  };

  __device__ static bool has_quad(int group, const Strips& strips) {
    return kGroupQuads * group + lane_column() < strips.own.quads;
  }

  /// Takes the groups from `group` on, which have at least `Steps` steps.
  template <int Steps>
  __device__ void write_from(int group, int groups, const Strips& strips) {
    reached_power_ +=
        pair_bins<kParts, Parity>(spectrum_, bin_, Steps - 1, pairs_ + kParts * (Steps - 1));
#pragma unroll 1
    for (const int end = min(groups, layer_.groups_within[Steps]); group < end; ++group) {
      if constexpr (Jerk) {
        write_mirrored_group<Steps>(group, strips);
        to_ += kGroupStride;
      } else if (const uint2 before = start_group<Steps>(group); group > 0) {
        __stcs(to_, before);
        to_ += kGroupStride;
      }
      row_ += kParts * (1 + Steps) * kWarp;
    }
    if constexpr (Steps < MaxSteps) {
      if (group < groups) {
        write_from<Steps + 1>(group, groups, strips);
      }
    }
  }

  __device__ int edge_bin(int z_index) const {
    return bin_ - template_half_width(min(z_index, layer_.max_z_index), Jerk ? layer_.w_index : 0);
  }

  __device__ LanePowers powers_of(const Sums& sums) const {
    const auto at = [&](int bin) {
      const float4 own = sums.of_bin[bin];
      return signed_powers(
          Parity == 0 ? add_edge(own, sums.edge_tap, spectrum_.bins[sums.edge_bin + bin]) : own,
          reached_power_);
    };
    return {{at(0), at(1), at(2), at(3)}};
  }

  /// The products of one part of the lane's even (`Odd` is 0) or odd |z_index|.
  template <int Steps, int Odd, int Part = 0>
  __device__ Sums multiply(int group) const {
    const float4 edges = __ldg(reinterpret_cast<const float4*>(row_ + Part * kWarp));
    Sums sums{{},
              Odd == 0 ? float2{edges.x, edges.y} : float2{edges.z, edges.w},
              edge_bin(2 * (kGroupQuads * group + lane_column()) + Odd)};
    unroll<Steps>([&](auto step) {
      constexpr int kItem = kParts * step.value + Part;
      const uint4 taps = __ldg(row_ + (kParts + kItem) * kWarp);
      unroll<kLaneBins>([&](auto bin) {
        add_product(sums.of_bin[bin.value], pairs_[kItem][bin.value],
                    Odd == 0 ? uint2{taps.x, taps.y} : uint2{taps.z, taps.w});
      });
    });
    return sums;
  }

  /// Multiplies a group. Returns the words of the one before, which it finishes meanwhile.
  template <int Steps>
  __device__ uint2 start_group(int group) {
    const Sums even = multiply<Steps, 0>(group);
    const uint2 before = finish_group();
    odd_ = multiply<Steps, 1>(group);
    even_ = powers_of(even);
    return before;
  }

  /// The lane's words of the group that was started last.
  __device__ uint2 finish_group() const {
    return make_words(even_, powers_of(odd_));
  }

  /// The sums for +w and -w are the sum and the difference of those of the two parts.
  template <int Steps>
  __device__ void write_mirrored_group(int group, const Strips& strips) const {
    LanePowers own[2];
    LanePowers mirror[2];
    unroll<2>([&](auto odd) {
      Sums plus = multiply<Steps, odd.value, 0>(group);
      Sums minus = multiply<Steps, odd.value, 1>(group);
      unroll<kLaneBins>([&](auto bin) {
        const float4 a = plus.of_bin[bin.value];
        const float4 b = minus.of_bin[bin.value];
        plus.of_bin[bin.value] = {a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w};
        minus.of_bin[bin.value] = {a.x - b.x, a.y - b.y, a.z - b.z, a.w - b.w};
      });
      own[odd.value] = powers_of(plus);
      mirror[odd.value] = powers_of(minus);
    });
    const uint2 own_words = make_words(own[0], own[1]);
    const uint2 mirror_words = make_words(mirror[0], mirror[1]);
    if (has_quad(group, strips)) {
      __stcs(to_, own_words);
      __stcs(to_ + (strips.mirror - strips.own.words) / kStoredWords, mirror_words);
    }
  }

  const BlockSpectrum& spectrum_;
  const Layer& layer_;
  int bin_;                     // The first of the lane's bins in spectrum_.
  const uint4* row_ = nullptr;  // The lane's place in the next group's first row of the table.
  uint2* to_ = nullptr;         // Where the lane's words of the unfinished group belong.
  float reached_power_ = 0.0F;  // It only rises, so it also serves the unfinished group.
  uint4 pairs_[kParts * MaxSteps][kLaneBins];
  LanePowers even_;  // The unfinished group's even |z_index|.
  Sums odd_;
};

// Grid: [parity][bins].
template <bool Jerk, int MaxSteps>
__global__ void __launch_bounds__(kThreads, MaxSteps*(Jerk ? 2 : 1) <= 5 ? 3 : 2)
    bounds_kernel(PaddedRow spectrum, const __grid_constant__ Layer layer, const uint4* table,
                  const __grid_constant__ Strips strips) {
  __shared__ BlockSpectrum own;
  const Index first = Index{blockIdx.x} * kBlockBins;
  own.load(spectrum, strips.own.first_bin + first - kHaloBins);
  __syncthreads();
  const int bins = min(Index{kBlockBins}, strips.own.bins - first);
#pragma unroll 1
  for (int bin = kTileBins * warp_id(); bin < bins; bin += kTileBins * (kThreads / kWarp)) {
    if (blockIdx.y == 0) {
      Tile<Jerk, MaxSteps, 0>(own, layer, bin).write(table, strips, first + bin);
    } else {
      Tile<Jerk, MaxSteps, 1>(own, layer, bin).write(table, strips, first + bin);
    }
  }
}

/// With fewer steps, a kernel needs fewer registers, and more warps run at once.
auto choose_kernel(const Layer& layer) {
  const int steps = layer.steps(layer.groups - 1);
  return layer.w_index != 0 ? bounds_kernel<true, TensorBounds::kMaxJerkSteps>
         : steps <= 5       ? bounds_kernel<false, 5>
                            : bounds_kernel<false, TensorBounds::kMaxSteps>;
}

std::vector<Layer> plan_layers(int max_z_index, int max_w_index) {
  std::vector<Layer> layers;
  Index rows = 0;
  for (int w_index = 0; w_index <= max_w_index; ++w_index) {
    Layer layer{.w_index = w_index, .max_z_index = max_z_index, .first_row = rows};
    const int max_steps = w_index == 0 ? TensorBounds::kMaxSteps : TensorBounds::kMaxJerkSteps;
    for (int steps = 1; steps <= max_steps; ++steps) {
      while (kGroupQuads * layer.groups < quads_for(max_z_index) &&
             layer.steps(layer.groups) == steps) {
        layer.parity_rows += layer.rows(layer.groups++);
      }
      layer.groups_within[steps] = layer.groups;
    }
    rows += 2 * layer.parity_rows;
    layers.push_back(layer);
  }
  return layers;
}

}  // namespace

bool TensorBounds::is_available(const Device& device) {
  device.select();
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, bounds_kernel<false, 5>), "load a kernel");
  return attributes.ptxVersion >= 75;
}

Index TensorBounds::bytes(int max_z_index, int max_w_index) {
  const Layer last = plan_layers(max_z_index, max_w_index).back();
  return (last.first_row + 2 * last.parity_rows) * kRowBytes;
}

TensorBounds::TensorBounds(const Stream& stream, const DeviceBank& bank)
    : stream_(stream),
      layers_(plan_layers(bank.max_z_index(), bank.max_w_index())),
      table_(stream.array<std::byte>(bytes(bank.max_z_index(), bank.max_w_index()))) {
  for (const Layer& layer : layers_) {
    launch(stream, table_kernel, 2, kWarp, bank.view(), layer,
           reinterpret_cast<uint4*>(table_.data()));
  }
  stream.finish("prepare the templates");
}

int TensorBounds::write(DeviceRows<const Complex> spectrum, int w_index,
                        const UpperBoundStrip& strip, std::uint32_t* mirror) const {
  const Layer& layer = layers_[w_index];
  const auto* table = reinterpret_cast<const uint4*>(table_.data());
  if (layer.groups > 0) {
    launch_with_cache(stream_, choose_kernel(layer), dim3(blocks_for(strip.bins, kBlockBins), 2),
                      kThreads, PaddedRow(spectrum), layer, table, Strips{strip, mirror});
  }
  return std::min(strip.quads, kGroupQuads * layer.groups);
}

}  // namespace stretto::gpu
