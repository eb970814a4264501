// One kernel does every merge. A block takes the parts of one segment at one frequency, and each
// warp puts a part in shared memory: by folding the series in the first merge, and by a copy after
// that. Each warp then sums them for one finer frequency. In the last merge it goes on to the
// boxcars, so the final profiles never reach device memory. Reads of shared memory limit the speed.
#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include "backend/argmax_key.cuh"
#include "backend/stages.hpp"
#include "stretto/ffa/ffa_finder.hpp"

namespace stretto::gpu {
namespace {

constexpr int kThreads = 256;
/// The parts' shifts differ from the first one's by less than this.
constexpr int kMargin = 8;
/// A launch on this many floats is long enough to hide its start and its end.
constexpr Index kPreferredFloats = Index{16} << 20;

__global__ void integrate_kernel(const float2* spectrum, Index bins, float2* sums, Index count) {
  if (const Index bin = global_thread(); bin < count) {
    const float2 value = bin < bins ? spectrum[bin] : float2{};
    // 1 / (exp(2 i a) - 1) = -(1 + i cot a) / 2.
    const float2 turn = phasor(0.25F * bin / count);
    const float gain = -0.5F * sqrtf(squared_gain(bin, power_of(value)));
    sums[bin] = bin == 0 ? float2{} : gain * value * float2{1.0F, turn.x / turn.y};
  }
}

__global__ void decimate_kernel(const float* sums, int decimation, float* decimated, Index count) {
  if (const Index i = global_thread(); i < count) {
    decimated[i] = sums[i * decimation];
  }
}

/// The profiles of a step are [frequency][segment][bin], from the first coarse frequency of a
/// batch.
struct Merge {
  FfaGrid grid;
  int radix;
  int segments;  ///< After the merge.
  int first_coarse;
  Index first_trial;  ///< Counted from the band's.
  const float* sums;  ///< Only the first merge has these.
  const float* from;
  float* to;
  ArgmaxKey* cells;  ///< Only the last merge has these.
};

/// A lane holds every 32nd bin of a profile.
template <int Bins>
using Share = float[Bins / kWarp];

template <int Bins>
__device__ void fold_segment(const Merge& merge, int coarse, int segment, Share<Bins>& own) {
  constexpr int kBits = FfaGrid::kFractionBits;
  const FfaGrid& grid = merge.grid;
  const double period = grid.period_samples(coarse);
  const auto step = static_cast<int>(FfaGrid::fixed(period / Bins));
  for (Index turn = grid.first_turn(coarse, segment), end = grid.first_turn(coarse, segment + 1);
       turn < end; ++turn) {
    const Index start = FfaGrid::fixed(static_cast<double>(turn) * period);
    const auto first_sample = static_cast<int>(start >> kBits);
    const auto fraction = static_cast<int>(start & ((1 << kBits) - 1));
    const auto sum_at = [&](int bin) {
      return __ldg(merge.sums +
                   min(first_sample + ((fraction + bin * step) >> kBits), grid.samples - 1));
    };
    const float first_sum = sum_at(0);
    const float slope = (sum_at(Bins) - first_sum) / Bins;
#pragma unroll
    for (int i = 0; i < Bins / kWarp; ++i) {
      const int bin = lane_id() + i * kWarp;
      own[i] += fmaf(-slope, bin, sum_at(bin) - first_sum);
    }
  }
}

/// Puts a profile at `row`, and repeats `Before` bins before it and `After` after it.
template <int Bins, int Before, int After>
__device__ void store_wrapped(const Share<Bins>& own, float* row) {
#pragma unroll
  for (int i = 0; i < Bins / kWarp; ++i) {
    const int bin = lane_id() + i * kWarp;
    row[bin] = own[i];
    if (i * kWarp < After && bin < After) {
      row[Bins + bin] = own[i];
    }
    if ((i + 1) * kWarp > Bins - Before && bin >= Bins - Before) {
      row[bin - Bins] = own[i];
    }
  }
}

template <int Bins>
__device__ ArgmaxKey best_boxcar(const Share<Bins>& own, const float* row, int trial) {
  float best = 0.0F;
  int best_boxcar = 0;
#pragma unroll 1
  for (int width = 1, boxcar = 0; width <= widest_boxcar(Bins);
       width = next_boxcar(width), ++boxcar) {
    const float* ends = row + lane_id() + width;
    float highest = 0.0F;
#pragma unroll
    for (int i = 0; i < Bins / kWarp; ++i) {
      highest = fmaxf(highest, ends[i * kWarp] - own[i]);
    }
    const float snr = highest * Bins * rsqrtf(width * (Bins - width));
    best_boxcar = snr > best ? boxcar : best_boxcar;
    best = fmaxf(best, snr);
  }
  return warp_reduce(make_key(best, trial * kMaxBoxcars + best_boxcar),
                     [](ArgmaxKey a, ArgmaxKey b) { return max(a, b); });
}

/// Block (frequency * segments + segment) has a warp for each of the radix.
template <int Bins>
__global__ void __launch_bounds__(kMaxFfaRadix* kWarp) merge_kernel(const Merge merge) {
  constexpr int kStride = Bins + kMargin + std::max(kMargin, widest_boxcar(Bins));
  __shared__ float rows[kMaxFfaRadix * kStride];
  const int frequency = blockIdx.x / merge.segments;
  const int segment = blockIdx.x % merge.segments;
  const int first_part = segment * merge.radix;
  float* row = rows + warp_id() * kStride + kMargin;

  Share<Bins> own = {};
  if (merge.sums != nullptr) {
    fold_segment<Bins>(merge, merge.first_coarse + frequency, first_part + warp_id(), own);
  } else {
    const float* from = merge.from + (Index{blockIdx.x} * merge.radix + warp_id()) * Bins;
#pragma unroll
    for (int i = 0; i < Bins / kWarp; ++i) {
      own[i] = from[lane_id() + i * kWarp];
    }
  }
  store_wrapped<Bins, kMargin, kMargin>(own, row);
  // The shift that all parts share is left until the profile is stored.
  const int shift = merge.grid.shift(merge.radix, warp_id(), first_part + lane_id() % kMaxFfaRadix);
  const int shared_shift = __shfl_sync(kAllLanes, shift, 0);
  __syncthreads();

  Share<Bins> sums = {};
  for (int part = 0; part < merge.radix; ++part) {
    const float* from = rows + part * kStride + kMargin + lane_id() + shared_shift -
                        __shfl_sync(kAllLanes, shift, part);
#pragma unroll
    for (int i = 0; i < Bins / kWarp; ++i) {
      sums[i] += from[i * kWarp];
    }
  }
  const Index finer = Index{frequency} * merge.radix + warp_id();
  if (merge.cells == nullptr) {
    float* to = merge.to + (finer * merge.segments + segment) * Bins;
#pragma unroll
    for (int i = 0; i < Bins / kWarp; ++i) {
      to[(lane_id() + i * kWarp + shared_shift) & (Bins - 1)] = sums[i];
    }
    return;
  }
  __syncthreads();
  store_wrapped<Bins, 0, widest_boxcar(Bins)>(sums, row);
  __syncwarp();
  const Index trial = merge.first_trial + finer;
  const ArgmaxKey best = best_boxcar<Bins>(sums, row, trial % kFfaCellTrials);
  if (lane_id() == 0) {
    atomicMax(&merge.cells[trial / kFfaCellTrials], best);
  }
}

template <int Bins = kMinFfaBins>
void launch_merge(const Stream& stream, const Merge& merge, Index blocks) {
  if (merge.grid.bins == Bins) {
    launch(stream, merge_kernel<Bins>, blocks, merge.radix * kWarp, merge);
  } else if constexpr (Bins < kMaxFfaBins) {
    launch_merge<2 * Bins>(stream, merge, blocks);
  }
}

Index count_cells(const FfaPlan& plan) {
  return std::transform_reduce(plan.bands.begin(), plan.bands.end(), Index{0}, std::plus<>(),
                               [](const FfaBand& band) { return band.cells(); });
}

Index fixed_bytes(const FfaPlan& plan) {
  return plan.samples / 2 * kBytes<float> + count_cells(plan) * kBytes<ArgmaxKey>;
}

class CudaFfaFinder : public FfaFinder {
 public:
  CudaFfaFinder(const Stream& stream, const FfaPlan& plan, Index workspace_bytes)
      : stream_(stream),
        plan_(plan),
        decimated_(stream.array<float>(plan.samples / 2)),
        cells_(stream.array<ArgmaxKey>(count_cells(plan))),
        host_cells_(stream.pinned_array<ArgmaxKey>(cells_.size())),
        profiles_(stream.array<float>((workspace_bytes - fixed_bytes(plan)) / kBytes<float>)) {}

  void integrate(DeviceRows<const Complex> spectrum, DeviceRows<Complex> sums) override {
    launch(stream_, integrate_kernel, blocks_for(sums.columns(), kThreads), kThreads,
           as_float2(spectrum.data()), spectrum.columns(), as_float2(sums.data()), sums.columns());
    stream_.finish("integrate a spectrum");
  }

  void run(DeviceRows<const float> sums, Index bands, std::span<FfaPeak> cells) override {
    stream_.zero(cells_);
    ArgmaxKey* keys = cells_.data();
    for (const FfaBand& band : std::span(plan_.bands).first(bands)) {
      if (band.decimation > 1) {
        launch(stream_, decimate_kernel, blocks_for(band.grid.samples, kThreads), kThreads,
               sums.data(), band.decimation, decimated_.data(), Index{band.grid.samples});
      }
      search(band, band.decimation > 1 ? decimated_.data() : sums.data(), keys);
      keys += band.cells();
    }
    stream_.copy(cells_.data(), host_cells_.data(), std::ssize(cells) * kBytes<ArgmaxKey>);
    stream_.finish("fold at every period");
    std::transform(host_cells_.data(), host_cells_.data() + cells.size(), cells.begin(),
                   [](ArgmaxKey key) {
                     return FfaPeak{key_power(key), key_point(key) / kMaxBoxcars,
                                    key_point(key) % kMaxBoxcars};
                   });
  }

 private:
  void search(const FfaBand& band, const float* sums, ArgmaxKey* cells) const {
    const Index half = profiles_.size() / 2;
    const Index batch = half / band.floats_per_coarse();
    require(batch > 0, "the workspace must hold the least footprint");
    for (Index first = band.coarse.begin; first < band.coarse.end; first += batch) {
      const Index rows = std::min(batch, band.coarse.end - first) * band.grid.segments;
      float* from = profiles_.data();
      float* to = from + half;
      int segments = band.grid.segments;
      for (const int radix : band.radices) {
        const bool is_first = segments == band.grid.segments;
        segments /= radix;
        launch_merge(stream_,
                     {band.grid, radix, segments, static_cast<int>(first),
                      (first - band.coarse.begin) * band.grid.segments, is_first ? sums : nullptr,
                      from, to, segments == 1 ? cells : nullptr},
                     rows / radix);
        std::swap(from, to);
      }
    }
  }

  const Stream& stream_;
  const FfaPlan& plan_;
  Array<float> decimated_;
  Array<ArgmaxKey> cells_;
  Array<ArgmaxKey> host_cells_;
  Array<float> profiles_;  // Two buffers, which the merges read and write in turn.
};

}  // namespace

template <>
std::unique_ptr<FfaFinder> Stages::make<FfaFinder>(const Stream& stream,
                                                   const FfaFinder::Spec& spec) {
  return std::make_unique<CudaFfaFinder>(stream, spec.plan, spec.workspace_bytes);
}

template <>
Footprint Stages::footprint<FfaFinder>(const Device& /*device*/, const FfaFinder::Spec& spec) {
  Index least = 0;
  Index whole = 0;
  for (const FfaBand& band : spec.plan.bands) {
    least = std::max(least, band.floats_per_coarse());
    whole = std::max(whole, band.floats_per_coarse() * band.coarse.size());
  }
  const auto bytes = [&](Index floats) {
    return fixed_bytes(spec.plan) + 2 * floats * kBytes<float>;
  };
  return {bytes(least), bytes(std::clamp(kPreferredFloats, least, whole))};
}

}  // namespace stretto::gpu
