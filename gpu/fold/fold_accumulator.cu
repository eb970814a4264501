// Spectra are transposed into a ring buffer per channel. Each block then folds one step of one
// sub-band for one fold: it sums the channels in registers, forms prefix sums in shared memory, and
// adds to each phase bin their difference between its edges. No two blocks share a sum, so there
// are no atomics. Concurrent blocks read the same channels, and L2 bandwidth is the limit.
#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include "backend/kernel.cuh"
#include "backend/stages.hpp"
#include "stretto/fold/fold_stages.hpp"
#include "stretto/raw/packing.hpp"

namespace stretto::gpu {
namespace {

constexpr int kThreads = 256;
constexpr int kWarps = kThreads / kWarp;
constexpr int kThreadSamples = 16;
constexpr int kBlockSamples = kThreads * kThreadSamples;
static_assert(kBlockSamples == FoldGeometry::kLongestStep && kThreadSamples == sizeof(uint4));
constexpr int kTileSpectra = 128;

/// Samples of up to 8 bits are kept as bytes with their bias added, and the rest as floats.
template <class Packing>
using Stored = std::conditional_t<sizeof(typename Packing::Unit) == 1, std::uint8_t, float>;

/// Sample t of a channel is element t & mask of its row.
struct Rings {
  std::byte* rows;
  Index stride_bytes;
  int mask;

  template <class Element>
  __device__ Element* row(int channel) const {
    return reinterpret_cast<Element*>(rows + channel * stride_bytes);
  }
};

/// A block transposes a tile of kWarp channels (x) by kTileSpectra spectra (y); memory-bound.
template <class Packing>
__global__ void __launch_bounds__(kThreads)
    unpack_kernel(RawLayout layout, const std::byte* spectra, int count, int first, Rings rings) {
  using Sample = Stored<Packing>;
  __shared__ Sample tile[kWarp][kTileSpectra + sizeof(float) / sizeof(Sample)];
  const int tile_position = static_cast<int>(blockIdx.x) * kWarp;
  const int tile_time = static_cast<int>(blockIdx.y) * kTileSpectra;
  const int times = min(kTileSpectra, count - tile_time);
  if (const int position = tile_position + lane_id(); position < layout.channels) {
    const int flip = layout.high_bits_first ? Packing::kFields - 1 : 0;
    const int field = (position % Packing::kFields) ^ flip;
    const int bias = sizeof(Sample) == 1 ? sample_bias(layout.type) : 0;
#pragma unroll 8
    for (int time = warp_id(); time < times; time += kWarps) {
      const auto* units = reinterpret_cast<const typename Packing::Unit*>(
          spectra + (tile_time + time) * layout.spectrum_bytes());
      tile[lane_id()][time] =
          static_cast<Sample>(Packing::sample(units[position / Packing::kFields], field) + bias);
    }
  }
  __syncthreads();
  for (int i = warp_id(); i < kWarp && tile_position + i < layout.channels; i += kWarps) {
    Sample* row = rings.row<Sample>(layout.position(tile_position + i));
    for (int time = lane_id(); time < times; time += kWarp) {
      row[(first + tile_time + time) & rings.mask] = tile[i][time];
    }
  }
}

/// Where a fold's sums start, and its number of phase bins.
struct FoldPlace {
  Index first_sum;
  int bins;
};

struct Step {
  Rings rings;
  int first;  // The position of the step's first sample in the rings.
  int samples;
  int channels;
  int subbands;
  int subband_channels;
  int bias;
  const int* delays;  // [fold][channel]
  const FoldPlace* places;
  const BinEdges* edges;
  double* sums;
};

/// A step's samples in shared memory. One pad per 16 avoids bank conflicts between threads' runs.
struct Series {
  double values[kBlockSamples + kThreads + 2];

  __device__ double& operator[](int time) { return values[time + time / kThreadSamples]; }
};

/// Returns the 16 bytes that start `skip` bytes into the 32 bytes of (low, high).
__device__ __forceinline__ uint4 bytes_from(uint4 low, uint4 high, int skip) {
  unsigned words[] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
  unroll<6>([&](auto i) { words[i] = (skip & 8) != 0 ? words[i + 2] : words[i]; });
  unroll<5>([&](auto i) { words[i] = (skip & 4) != 0 ? words[i + 1] : words[i]; });
  const unsigned bits = 8 * (skip & 3);
  return {__funnelshift_r(words[0], words[1], bits), __funnelshift_r(words[1], words[2], bits),
          __funnelshift_r(words[2], words[3], bits), __funnelshift_r(words[3], words[4], bits)};
}

/// A thread sums 16 adjacent 8-bit samples, four per word. `whole` sums entire words, and `odd`
/// sums their odd bytes in 16-bit fields. whole - (odd << 8) then gives the sums of the even bytes.
__device__ void sum_channels(const Step& step, int low, int high, Series& series, std::uint8_t) {
  constexpr int kMaxAddends = 256;
  const int own = static_cast<int>(threadIdx.x) * kThreadSamples;
  const int* delays = step.delays + Index{blockIdx.x} * step.channels;
  int totals[kThreadSamples] = {};
  for (int first = low; first < high && own < step.samples; first += kMaxAddends) {
    unsigned whole[4] = {};
    unsigned odd[4] = {};
    const int end = min(first + kMaxAddends, high);
#pragma unroll 4
    for (int channel = first; channel < end; ++channel) {
      const unsigned start = step.first + delays[channel];
      const unsigned vector = start / kThreadSamples + threadIdx.x;
      const unsigned vector_mask = static_cast<unsigned>(step.rings.mask) / kThreadSamples;
      const uint4* row = step.rings.row<const uint4>(channel);
      const uint4 bytes = bytes_from(row[vector & vector_mask], row[(vector + 1) & vector_mask],
                                     static_cast<int>(start % kThreadSamples));
      const unsigned words[] = {bytes.x, bytes.y, bytes.z, bytes.w};
      unroll<4>([&](auto i) {
        whole[i] += words[i];
        odd[i] += __byte_perm(words[i], 0, 0x4341);
      });
    }
    unroll<4>([&](auto i) {
      const unsigned even = whole[i] - (odd[i] << 8);
      totals[4 * i] += static_cast<int>(even & 0xFFFF);
      totals[4 * i + 1] += static_cast<int>(odd[i] & 0xFFFF);
      totals[4 * i + 2] += static_cast<int>(even >> 16);
      totals[4 * i + 3] += static_cast<int>(odd[i] >> 16);
    });
  }
  const int bias = step.bias * (high - low);
  unroll<kThreadSamples>([&](auto i) { series[own + i] = static_cast<float>(totals[i] - bias); });
}

/// A thread sums 16 float samples, kThreads apart.
__device__ void sum_channels(const Step& step, int low, int high, Series& series, float) {
  const int own = static_cast<int>(threadIdx.x);
  const int* delays = step.delays + Index{blockIdx.x} * step.channels;
  float totals[kThreadSamples] = {};
  for (int channel = low; channel < high; ++channel) {
    const int start = step.first + delays[channel] + own;
    const float* row = step.rings.row<const float>(channel);
    unroll<kThreadSamples>(
        [&](auto i) { totals[i] += row[(start + i * kThreads) & step.rings.mask]; });
  }
  unroll<kThreadSamples>([&](auto i) { series[own + i * kThreads] = totals[i]; });
}

/// Replaces the series by its exclusive prefix sums, treating values from `samples` on as 0.
/// Returns the sum of the squares of the values, which thread 0 stores.
__device__ double accumulate(Series& series, int samples) {
  __shared__ double warp_totals[kWarps];
  __shared__ double warp_squares[kWarps];
  const int own = static_cast<int>(threadIdx.x) * kThreadSamples;
  double total = 0.0;
  double squares = 0.0;
  for (int time = own; time < own + kThreadSamples; ++time) {
    const double value = time < samples ? series[time] : 0.0;
    series[time] = total;
    total += value;
    squares = fma(value, value, squares);
  }
  const double inclusive = warp_scan(total);
  squares = warp_sum(squares);
  if (lane_id() == kWarp - 1) {
    warp_totals[warp_id()] = inclusive;
    warp_squares[warp_id()] = squares;
  }
  __syncthreads();
  double before = inclusive - total;
  squares = 0.0;
  for (int warp = 0; warp < kWarps; ++warp) {
    before += warp < warp_id() ? warp_totals[warp] : 0.0;
    squares += warp_squares[warp];
  }
  for (int time = own; time < own + kThreadSamples; ++time) {
    series[time] += before;
  }
  if (threadIdx.x == kThreads - 1) {
    series[kBlockSamples] = series[kBlockSamples + 1] = before + total;
  }
  return squares;
}

/// Threads that share a phase bin take its rotations round-robin. Their sums are added in order.
template <class RunningSum>
__device__ void deposit(const BinEdges& edges, int bins, const RunningSum& sum_to, double* sums) {
  __shared__ double partial[kThreads];
  const int thread = static_cast<int>(threadIdx.x);
  for (int low = 0; low < min(bins, edges.segments); low += kThreads) {
    const int width = min(kThreads, bins - low);
    const int teams = kThreads / width;
    double sum = 0.0;
    for (int segment = low + thread % width + thread / width * bins;
         thread < teams * width && segment < edges.segments; segment += teams * bins) {
      sum += sum_to(edges.time(segment + 1)) - sum_to(edges.time(segment));
    }
    partial[thread] = sum;
    __syncthreads();
    if (thread < width) {
      for (int team = 1; team < teams; ++team) {
        sum += partial[team * width + thread];
      }
      sums[(edges.first_bin + low + thread) % bins] += sum;
    }
    __syncthreads();
  }
}

/// blockIdx.x is the fold. y and z give the row of its sums: a sub-band, or last the exposures.
template <class Sample>
__global__ void __launch_bounds__(kThreads) fold_kernel(Step step) {
  __shared__ Series series;
  const int row = static_cast<int>(blockIdx.z * gridDim.y + blockIdx.y);
  if (row > step.subbands) {
    return;
  }
  const FoldPlace place = step.places[blockIdx.x];
  double* sums = step.sums + place.first_sum + Index{row} * (place.bins + 1);
  const bool is_exposure = row == step.subbands;
  double squares = step.samples;
  if (!is_exposure) {
    const int high = step.channels - (step.subbands - 1 - row) * step.subband_channels;
    sum_channels(step, max(0, high - step.subband_channels), high, series, Sample{});
    __syncthreads();
    squares = accumulate(series, step.samples);
    __syncthreads();
  }
  const auto sum_to = [&](double time) {
    if (is_exposure) {
      return time;
    }
    const int whole = static_cast<int>(time);
    return fma(time - whole, series[whole + 1] - series[whole], series[whole]);
  };
  const BinEdges edges = step.edges[blockIdx.x];
  deposit(edges, place.bins, sum_to, sums);
  if (threadIdx.x == 0) {
    sums[place.bins] += squares;
  }
}

bool keeps_bytes(const RawLayout& layout) {
  return sample_bits(layout.type) <= 8;
}

Index ring_samples(const FoldBatch& batch) {
  const Index needed = std::max<Index>(batch.geometry.step_samples() + batch.sweep, kThreadSamples);
  return static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(needed)));
}

/// One cache line of padding keeps the channels from mapping to the same cache sets.
Index ring_stride_bytes(const FoldBatch& batch) {
  constexpr Index kLineBytes = 128;
  return kLineBytes + ring_samples(batch) * (keeps_bytes(batch.layout) ? 1 : kBytes<float>);
}

std::vector<FoldPlace> places_of(const FoldBatch& batch) {
  std::vector<FoldPlace> places;
  for (int fold = 0; fold < batch.folds(); ++fold) {
    places.push_back({batch.first_sums[fold], batch.specs[fold].bins});
  }
  return places;
}

class CudaFoldAccumulator final : public FoldAccumulator {
 public:
  CudaFoldAccumulator(const Stream& stream, const FoldBatch& batch)
      : stream_(stream),
        batch_(batch),
        rows_(stream.array<std::byte>(batch.layout.channels * ring_stride_bytes(batch))),
        rings_{rows_.data(), ring_stride_bytes(batch), static_cast<int>(ring_samples(batch) - 1)},
        delays_(stream.upload(batch.delays)),
        places_(stream.upload(places_of(batch))),
        edges_(stream.array<BinEdges>(batch.folds())),
        sums_(stream.array<double>(batch.first_sums.back())) {
    stream_.zero(rows_);  // Threads read past a short step, and discard those values.
    stream_.zero(sums_);
    stream_.finish("prepare to fold");
  }

  void load(Index first_spectrum, DeviceRows<const std::byte> spectra) override {
    const RawLayout& layout = batch_.layout;
    require(spectra.columns() == layout.spectrum_bytes() && spectra.stride() == spectra.columns() &&
                0 < spectra.rows() && spectra.rows() <= batch_.geometry.step_samples(),
            "a load must be adjacent spectra, and a step at most");
    held_ = {first_spectrum == held_.end ? held_.begin : first_spectrum,
             first_spectrum + spectra.rows()};
    const auto unpack =
        with_packing(layout.type, [](auto packing) { return &unpack_kernel<decltype(packing)>; });
    launch(stream_, unpack,
           dim3(blocks_for(layout.channels, kWarp), blocks_for(spectra.rows(), kTileSpectra)),
           kThreads, layout, spectra.data(), static_cast<int>(spectra.rows()),
           static_cast<int>(first_spectrum & rings_.mask), rings_);
    stream_.finish("unpack spectra");
  }

  void add(Range spectra) override {
    const FoldGeometry& geometry = batch_.geometry;
    require(held_.begin <= spectra.begin && held_.end == spectra.end + batch_.sweep &&
                !spectra.empty() && spectra.size() <= geometry.step_samples(),
            "a step and its sweep must be the last that was loaded");
    const std::vector<BinEdges> edges = batch_.edges(spectra);
    stream_.copy(edges.data(), edges_.data(), edges_.size() * kBytes<BinEdges>);
    const Step step{rings_,
                    static_cast<int>(spectra.begin & rings_.mask),
                    static_cast<int>(spectra.size()),
                    geometry.channels(),
                    geometry.subbands,
                    geometry.subband_channels,
                    sample_bias(batch_.layout.type),
                    delays_.data(),
                    places_.data(),
                    edges_.data(),
                    sums_.data()};
    const unsigned layers = blocks_for(geometry.subbands + 1, kMaxGridRows);
    launch(stream_, keeps_bytes(batch_.layout) ? &fold_kernel<std::uint8_t> : &fold_kernel<float>,
           dim3(batch_.folds(), blocks_for(geometry.subbands + 1, layers), layers), kThreads, step);
    stream_.finish("fold");
  }

  void take(std::span<double> sums) override {
    require(std::ssize(sums) == sums_.size(), "each sum needs a place");
    stream_.copy(sums_.data(), sums.data(), sums_.size() * kBytes<double>);
    stream_.zero(sums_);
    stream_.finish("fetch folded profiles");
  }

 private:
  const Stream& stream_;
  const FoldBatch& batch_;
  Array<std::byte> rows_;
  Rings rings_;
  Array<int> delays_;
  Array<FoldPlace> places_;
  Array<BinEdges> edges_;
  Array<double> sums_;
  Range held_;
};

}  // namespace

template <>
std::unique_ptr<FoldAccumulator> Stages::make<FoldAccumulator>(const Stream& stream,
                                                               const FoldBatch& batch) {
  return std::make_unique<CudaFoldAccumulator>(stream, batch);
}

template <>
Footprint Stages::footprint<FoldAccumulator>(const Device& /*device*/, const FoldBatch& batch) {
  return {batch.layout.channels * ring_stride_bytes(batch) +
          std::ssize(batch.delays) * kBytes<int> + batch.first_sums.back() * kBytes<double> +
          batch.folds() * (kBytes<FoldPlace> + kBytes<BinEdges>)};
}

}  // namespace stretto::gpu
