// The first kernel gives each harmonic a block, which interpolates its subints. The second gives
// each point of a grid a block, in which a thread sums the harmonics at one phase. A search has
// only thousands of either, so both are bound by latency.
#include <algorithm>

#include "accel/interpolation.cuh"
#include "backend/argmax_key.cuh"
#include "backend/stages.hpp"
#include "stretto/accel/pulse_scorer.hpp"
#include "stretto/search/gaussian_pulse.hpp"

namespace stretto::gpu {
namespace {

constexpr int kInterpolationThreads = 64;
constexpr int kThreads = 128;
constexpr Index kGridsAtOnce = 4096;
constexpr Index kRowsAtOnce = 16384;  // A row holds the subints of one harmonic.

struct PlacedGrid {
  PulseGrid grid;
  Index first_row;
  int widths;
};

/// [width]: as in gaussian_pulse.hpp, whose divisions would take longer than the filters.
struct Widths {
  constexpr Widths() {
    for (int width = 0; width < kDutyCycles; ++width) {
      harmonics[width] = harmonics_of(width);
      rates[width] =
          static_cast<float>(kGaussianRate * duty_cycle_of(width) * duty_cycle_of(width));
    }
  }

  int harmonics[kDutyCycles] = {};
  float rates[kDutyCycles] = {};
};

constexpr Widths kWidths;

/// Block (k - 1, grid).
__global__ void subints_kernel(const float2* spectrum, Index bins, const PlacedGrid* grids,
                               float2* rows) {
  extern __shared__ float2 series[];
  const PlacedGrid& own = grids[blockIdx.y];
  if (static_cast<int>(blockIdx.x) >= own.grid.harmonics) {
    return;
  }
  const RzwPoint point = own.grid.harmonic(blockIdx.x + 1);
  interpolate(spectrum, bins, point, series);
  __syncthreads();
  if (warp_id() == 0) {
    rows[(own.first_row + blockIdx.x) * kWarp + lane_id()] = sum_subint(series, point.bins());
  }
}

/// Returns the best S/N among the calling thread's phases. `filtered` is the block's scratch.
__device__ float try_width(const float2* amplitudes, int count, float rate, float2* filtered) {
  float squares = 0.0F;
  __syncthreads();
  for (int i = threadIdx.x; i < count; i += kThreads) {
    const float weight = expf(-rate * (i + 1) * (i + 1));
    filtered[i] = weight * amplitudes[i];
    squares += weight * weight;
  }
  squares = block_reduce(squares, [](float a, float b) { return a + b; });
  const int phases = phases_for(count);
  float highest = 0.0F;
  for (int phase = threadIdx.x; phase < phases; phase += kThreads) {
    const float2 turn = phasor(static_cast<float>(phase) / phases);
    float2 sum{};
    for (int i = count - 1; i >= 0; --i) {
      sum = multiply_add(sum, turn, filtered[i]);
    }
    highest = fmaxf(highest, (sum * turn).x);
  }
  return highest * sqrtf(2.0F / squares);
}

/// Block (point, grid). The keys start at 0.
__global__ void __launch_bounds__(kThreads)
    score_kernel(const PlacedGrid* grids, const float2* rows, ArgmaxKey* keys,
                 const __grid_constant__ Widths table) {
  __shared__ float2 amplitudes[kMaxPulseHarmonics];
  __shared__ float2 filtered[kMaxPulseHarmonics];
  __shared__ float powers[kMaxPulseHarmonics];
  const auto [grid, first_row, widths] = grids[blockIdx.y];
  if (static_cast<int>(blockIdx.x) >= grid.points()) {
    return;
  }
  const auto turns = static_cast<float>(-offset_turns(grid.offset(blockIdx.x), lane_id()));
  for (int i = warp_id(); i < grid.harmonics; i += kThreads / kWarp) {
    const float2 term = rows[(first_row + i) * kWarp + lane_id()] * phasor((i + 1) * turns);
    const float2 sum{warp_sum(term.x), warp_sum(term.y)};
    if (lane_id() == 0) {
      amplitudes[i] = sum;
      powers[i] = power_of(sum);
    }
  }
  __syncthreads();
  for (int i = threadIdx.x; i < grid.harmonics; i += kThreads) {
    if (const float limit = power_limit(powers, grid.harmonics, i); powers[i] > limit) {
      amplitudes[i] = sqrtf(limit / powers[i]) * amplitudes[i];
    }
  }
  ArgmaxKey best = 0;
  for (int width = 0; width < widths; ++width) {
    best = max(best, make_key(try_width(amplitudes, min(grid.harmonics, table.harmonics[width]),
                                        table.rates[width], filtered),
                              blockIdx.x * kDutyCycles + width));
  }
  best = warp_reduce(best, [](ArgmaxKey a, ArgmaxKey b) { return max(a, b); });
  if (lane_id() == 0) {
    atomicMax(&keys[blockIdx.y], best);
  }
}

class CudaPulseScorer : public PulseScorer {
 public:
  explicit CudaPulseScorer(const Stream& stream)
      : stream_(stream),
        host_grids_(stream.pinned_array<PlacedGrid>(kGridsAtOnce)),
        host_keys_(stream.pinned_array<ArgmaxKey>(kGridsAtOnce)),
        grids_(stream.array<PlacedGrid>(kGridsAtOnce)),
        keys_(stream.array<ArgmaxKey>(kGridsAtOnce)),
        rows_(stream.array<float2>(kRowsAtOnce * kWarp)) {}

  void run(DeviceRows<const Complex> spectrum, std::span<const PulseGrid> grids,
           std::span<PulseScore> scores) override {
    require(grids.size() == scores.size(), "each grid needs a score");
    while (!grids.empty()) {
      const Index count = run_batch(spectrum, grids);
      for (Index i = 0; i < count; ++i) {
        const ArgmaxKey key = host_keys_.data()[i];
        scores[i] = {key_power(key), key_point(key) / kDutyCycles, key_point(key) % kDutyCycles};
      }
      grids = grids.subspan(count);
      scores = scores.subspan(count);
    }
  }

 private:
  /// Scores as many of the first grids as fit, and returns their number.
  Index run_batch(DeviceRows<const Complex> spectrum, std::span<const PulseGrid> grids) {
    unsigned count = 0;
    Index rows = 0;
    int harmonics = 0;
    int points = 0;
    int length = 0;
    for (const PulseGrid& grid : grids.first(std::min(std::ssize(grids), kGridsAtOnce))) {
      if (rows + grid.harmonics > kRowsAtOnce) {
        break;
      }
      host_grids_.data()[count++] = {grid, rows, widths_for(grid.harmonics)};
      rows += grid.harmonics;
      harmonics = std::max(harmonics, grid.harmonics);
      points = std::max(points, grid.points());
      length = std::max(length, grid.harmonic(grid.harmonics).bins());
    }
    stream_.copy(host_grids_.data(), grids_.data(), count * kBytes<PlacedGrid>);
    stream_.zero(keys_);
    launch_with_shared(stream_, subints_kernel,
                       {dim3(harmonics, count), kInterpolationThreads, length * kBytes<float2>},
                       as_float2(spectrum.data()), spectrum.columns(), grids_.data(), rows_.data());
    launch(stream_, score_kernel, dim3(points, count), kThreads, grids_.data(), rows_.data(),
           keys_.data(), kWidths);
    stream_.copy(keys_.data(), host_keys_.data(), count * kBytes<ArgmaxKey>);
    stream_.finish("score pulses");
    return count;
  }

  const Stream& stream_;
  Array<PlacedGrid> host_grids_;
  Array<ArgmaxKey> host_keys_;
  Array<PlacedGrid> grids_;
  Array<ArgmaxKey> keys_;
  Array<float2> rows_;
};

}  // namespace

template <>
std::unique_ptr<PulseScorer> Stages::make<PulseScorer>(const Stream& stream,
                                                       const PulseScorer::Spec& /*spec*/) {
  return std::make_unique<CudaPulseScorer>(stream);
}

template <>
Footprint Stages::footprint<PulseScorer>(const Device& /*device*/,
                                         const PulseScorer::Spec& /*spec*/) {
  return {kGridsAtOnce * (kBytes<PlacedGrid> + kBytes<ArgmaxKey>)+kRowsAtOnce * kWarp *
          kBytes<float2>};
}

}  // namespace stretto::gpu
