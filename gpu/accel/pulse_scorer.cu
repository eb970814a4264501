// The first kernel gives each harmonic a block, which interpolates its subints. The second gives
// each point of a grid a block, in which a thread sums the harmonics at four phases. A search has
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
constexpr int kQuarters = 4;
constexpr Index kGridsAtOnce = 4096;
constexpr Index kRowsAtOnce = 16384;  // A row holds the subints of one harmonic.

struct PlacedGrid {
  PulseGrid grid;
  int first_row;
  int widths;
};

/// [width]: as in gaussian_pulse.hpp, whose divisions would take longer than the filters.
struct Widths {
  constexpr Widths() {
    for (int width = 0; width < kDutyCycles; ++width) {
      harmonics[width] = harmonics_of(width);
      starts[width + 1] = starts[width] + static_cast<int>(round_up(harmonics[width], kQuarters));
      rates[width] =
          static_cast<float>(kGaussianRate * duty_cycle_of(width) * duty_cycle_of(width));
    }
  }

  int harmonics[kDutyCycles] = {};
  float rates[kDutyCycles] = {};
  int starts[kDutyCycles + 1] = {};  ///< Where each width's filtered harmonics are kept.
};

constexpr Widths kWidths;
constexpr int kFilteredValues = kWidths.starts[kDutyCycles];

/// A block fills one row. The first of each grid also clears the grid's key.
__global__ void subints_kernel(const float2* spectrum, Index bins, const PlacedGrid* grids,
                               int count, float2* rows, ArgmaxKey* keys) {
  extern __shared__ float2 series[];
  const auto row = static_cast<int>(blockIdx.x);
  // The last grid that starts by this row. The threads try a grid each, far apart and then close.
  static_assert(kGridsAtOnce <= kInterpolationThreads * kInterpolationThreads);
  int number = 0;
  for (const int step : {+kInterpolationThreads, 1}) {
    const int own = number + step * static_cast<int>(threadIdx.x);
    number += step * (__syncthreads_count(own < count && grids[own].first_row <= row) - 1);
  }
  const int k = row - grids[number].first_row + 1;
  const RzwPoint point = grids[number].grid.harmonic(k);
  interpolate(spectrum, bins, point, series);
  __syncthreads();
  if (warp_id() == 0) {
    rows[row * kWarp + lane_id()] = sum_subint(series, point.bins());
  }
  if (k == 1 && threadIdx.x == 0) {
    keys[number] = 0;
  }
}

/// Fills `amplitudes` and `powers` for one point. Four lanes share each harmonic's subints.
__device__ void sum_harmonics(const float2* rows, int harmonics, const RzwPoint& offset,
                              float2* amplitudes, float* powers) {
  constexpr int kLanes = 4;
  const int part = lane_id() % kLanes;
  const auto lane_turns = static_cast<float>(-offset_turns(offset, lane_id()));
  float turns[kWarp / kLanes];
  unroll<kWarp / kLanes>([&](auto j) {
    turns[j.value] = __shfl_sync(kAllLanes, lane_turns, j.value * kLanes + part);
  });
  for (int first = warp_id() * kWarp / kLanes; first < harmonics; first += kThreads / kLanes) {
    const int i = min(first + lane_id() / kLanes, harmonics - 1);
    float2 sum{};
    unroll<kWarp / kLanes>([&](auto j) {
      sum = multiply_add(rows[i * kWarp + j.value * kLanes + part],
                         rough_phasor((i + 1) * turns[j.value]), sum);
    });
    for (int distance = 1; distance < kLanes; distance *= 2) {
      sum.x += __shfl_xor_sync(kAllLanes, sum.x, distance);
      sum.y += __shfl_xor_sync(kAllLanes, sum.y, distance);
    }
    if (part == 0 && first + lane_id() / kLanes < harmonics) {
      amplitudes[i] = sum;
      powers[i] = power_of(sum);
    }
  }
}

/// A warp weights `count` harmonics, and pads them with zeros. Returns the S/N of a sum of 1.
__device__ float filter(const float2* amplitudes, int count, float rate, float2* filtered) {
  float squares = 0.0F;
  for (int i = lane_id(); i < round_up(count, kQuarters); i += kWarp) {
    const float weight = i < count ? expf(-rate * (i + 1) * (i + 1)) : 0.0F;
    filtered[i] = weight * amplitudes[min(i, count - 1)];
    squares += weight * weight;
  }
  return sqrtf(2.0F / warp_sum(squares));
}

/// The highest sum at a phase, and at one, two and three quarters of a turn later. A quarter turns
/// harmonic k by i^k, so the four share their sums over every fourth harmonic.
__device__ float best_quarter(const float2* filtered, int count, float turns) {
  const float2 turn = phasor(turns);
  const float2 square = turn * turn;
  const float2 stride = phasor(kQuarters * turns);
  float2 sums[kQuarters] = {};
  for (int i = (count - 1) / kQuarters * kQuarters; i >= 0; i -= kQuarters) {
    unroll<kQuarters>([&](auto j) {
      sums[j.value] = multiply_add(sums[j.value], stride, filtered[i + j.value]);
    });
  }
  const float2 first = sums[0] * turn;
  const float2 third = sums[2] * square * turn;
  const float second = (sums[1] * square).x;
  const float fourth = (sums[3] * stride).x;
  return fmaxf(fourth + second + fabsf(first.x + third.x),
               fourth - second + fabsf(first.y - third.y));
}

/// Block (point, grid).
__global__ void __launch_bounds__(kThreads)
    score_kernel(const PlacedGrid* grids, const float2* rows, ArgmaxKey* keys,
                 const __grid_constant__ Widths table) {
  __shared__ float2 amplitudes[kMaxPulseHarmonics];
  __shared__ float powers[kMaxPulseHarmonics];
  __shared__ float2 filtered[kFilteredValues];
  __shared__ float scales[kDutyCycles];
  const auto [grid, first_row, widths] = grids[blockIdx.y];
  if (static_cast<int>(blockIdx.x) >= grid.points()) {
    return;
  }
  sum_harmonics(rows + first_row * kWarp, grid.harmonics, grid.offset(blockIdx.x), amplitudes,
                powers);
  __syncthreads();
  for (int i = threadIdx.x; i < grid.harmonics; i += kThreads) {
    if (const float limit = power_limit(powers, grid.harmonics, i); powers[i] > limit) {
      amplitudes[i] = sqrtf(limit / powers[i]) * amplitudes[i];
    }
  }
  __syncthreads();
  for (int width = warp_id(); width < widths; width += kThreads / kWarp) {
    const float scale = filter(amplitudes, min(grid.harmonics, table.harmonics[width]),
                               table.rates[width], filtered + table.starts[width]);
    if (lane_id() == 0) {
      scales[width] = scale;
    }
  }
  __syncthreads();

  // The phases of all the widths form one list, which the threads take in turn.
  ArgmaxKey best = 0;
  int width = -1;
  int count = 0;
  int phases = 0;  // In a quarter of a turn.
  for (int phase = threadIdx.x;; phase += kThreads) {
    while (phase >= phases && ++width < widths) {
      phase -= phases;
      count = min(grid.harmonics, table.harmonics[width]);
      phases = phases_for(count) / kQuarters;
    }
    if (width == widths) {
      break;
    }
    const float sum = best_quarter(filtered + table.starts[width], count,
                                   static_cast<float>(phase) / (kQuarters * phases));
    best = max(best, make_key(fmaxf(sum, 0.0F) * scales[width], blockIdx.x * kDutyCycles + width));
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
    int rows = 0;
    int points = 0;
    int length = 0;
    for (const PulseGrid& grid : grids.first(std::min(std::ssize(grids), kGridsAtOnce))) {
      if (rows + grid.harmonics > kRowsAtOnce) {
        break;
      }
      host_grids_.data()[count++] = {grid, rows, widths_for(grid.harmonics)};
      rows += grid.harmonics;
      points = std::max(points, grid.points());
      length = std::max(length, grid.harmonic(grid.harmonics).bins());
    }
    stream_.copy(host_grids_.data(), grids_.data(), count * kBytes<PlacedGrid>);
    launch_with_shared(stream_, subints_kernel,
                       {dim3(rows), kInterpolationThreads, length * kBytes<float2>},
                       as_float2(spectrum.data()), spectrum.columns(), grids_.data(),
                       static_cast<int>(count), rows_.data(), keys_.data());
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
