// One thread block fits one PulseBlock. It reads the samples once and keeps 32 per thread in
// registers, so the usual 1000 samples take one warp. The kernel is limited by the comparisons that
// find the two trimming limits: about 35 per sample.
#include <cmath>

#include "backend/kernel.cuh"
#include "single_pulse/pulse_kernels.hpp"
#include "stretto/single_pulse/pulse_finder.hpp"

namespace stretto::gpu {
namespace {

constexpr int kPerThread = 32;
constexpr int kMaxThreads = kWarp * kWarp;
static_assert(kLongestPulseBlock <= kPerThread * kMaxThreads);

/// A block of one warp needs no barrier.
template <bool OneWarp, class T, class Combine>
__device__ __forceinline__ T combine_all(T value, Combine combine) {
  if constexpr (OneWarp) {
    return warp_reduce(value, combine);
  } else {
    return block_reduce(value, combine);
  }
}

template <bool OneWarp, class T>
__device__ __forceinline__ T sum_all(T value) {
  return combine_all<OneWarp>(value, [](T a, T b) { return a + b; });
}

/// Maps unsigned keys to floats, preserving their order.
__device__ __forceinline__ float float_of_key(unsigned key) {
  return __uint_as_float((key >> 31) != 0 ? key & 0x7FFFFFFFU : ~key);
}

/// A thread's share of a PulseBlock's window. Entries beyond the window's end hold infinity.
template <bool OneWarp>
class Window {
 public:
  __device__ Window(const float* samples, int count) : count_(count) {
#pragma unroll
    for (int i = 0; i < kPerThread; ++i) {
      values_[i] = position(i) < count_ ? samples[position(i)] : INFINITY;
    }
  }

  /// `origin` is one of the samples. Subtracting it makes a constant's sums exactly 0.
  __device__ BlockFit fit_line(double origin) const {
    const double n = count_;
    double time = position(0) - 0.5 * (n - 1.0);
    double sum = 0.0;
    double moment = 0.0;
#pragma unroll
    for (int i = 0; i < kPerThread; ++i, time += threads()) {
      if (position(i) < count_) {
        sum += values_[i] - origin;
        moment += (values_[i] - origin) * time;
      }
    }
    sum = sum_all<OneWarp>(sum);
    moment = sum_all<OneWarp>(moment);
    return {origin + sum / n,
            count_ > 1 ? static_cast<float>(12.0 * moment / (n * (n * n - 1.0))) : 0.0F};
  }

  /// Returns whether all the residuals are finite.
  __device__ bool subtract(const BlockFit& fit) {
    const Detrender detrend(fit);
    float time = static_cast<float>(position(0)) - 0.5F * static_cast<float>(count_ - 1);
    int overflows = 0;
#pragma unroll
    for (int i = 0; i < kPerThread; ++i, time += static_cast<float>(threads())) {
      if (position(i) < count_) {
        values_[i] = detrend(values_[i], time);
        overflows += fabsf(values_[i]) < INFINITY ? 0 : 1;
      }
    }
    return sum_all<OneWarp>(overflows) == 0;
  }

  /// Returns the value at `rank` in sorted order. It builds a bound bit by bit from the top, and
  /// stops early when exactly `rank` values lie below it.
  __device__ float select(int rank) const {
    unsigned key = 0;
    for (unsigned bit = 1U << 31; bit != 0; bit >>= 1) {
      const int below = count_below(float_of_key(key | bit));
      key |= below <= rank ? bit : 0;
      if (below == rank) {
        break;
      }
    }
    const float bound = float_of_key(key);
    float least = INFINITY;
#pragma unroll
    for (int i = 0; i < kPerThread; ++i) {
      least = values_[i] < bound ? least : fminf(least, values_[i]);
    }
    return combine_all<OneWarp>(least, [](float a, float b) { return fminf(a, b); });
  }

  /// Clamping to [low, high] turns each trimmed value into low or high, which is then subtracted.
  __device__ float trimmed_deviation(int trimmed) const {
    const float low = select(trimmed);
    const float high = select(count_ - 1 - trimmed);
    double squares = 0.0;
#pragma unroll
    for (int i = 0; i < kPerThread; ++i) {
      const double value = position(i) < count_ ? fminf(fmaxf(values_[i], low), high) : 0.0F;
      squares += value * value;
    }
    squares = sum_all<OneWarp>(squares) - trimmed * (double{low} * low + double{high} * high);
    return static_cast<float>(PulseFinder::kTrimCorrection *
                              sqrt(fmax(squares, 0.0) / (count_ - 2 * trimmed)));
  }

 private:
  __device__ static int threads() {
    return OneWarp ? kWarp : static_cast<int>(blockDim.x);
  }
  __device__ static int position(int i) {
    return i * threads() + static_cast<int>(threadIdx.x);
  }

  __device__ int count_below(float bound) const {
    // Counting in float is faster: a compare gives 1.0 in one instruction, and float additions have
    // twice the throughput of integer ones.
    float below = 0.0F;
#pragma unroll
    for (int i = 0; i < kPerThread; ++i) {
      below += values_[i] < bound ? 1.0F : 0.0F;
    }
    return static_cast<int>(sum_all<OneWarp>(below));
  }

  int count_;
  float values_[kPerThread];
};

template <bool OneWarp>
__global__ void __launch_bounds__(OneWarp ? kWarp : kMaxThreads)
    fit_kernel(const float* series, const PulseBlock* blocks, bool flat, BlockFit* fits) {
  const PulseBlock block = blocks[blockIdx.x];
  const float* samples = series + block.window.begin;
  const int count = static_cast<int>(block.window.size());
  Window<OneWarp> window(samples, count);
  BlockFit fit = flat ? BlockFit{window.select(count / 2)} : window.fit_line(samples[0]);
  fit.deviation =
      window.subtract(fit) ? window.trimmed_deviation(static_cast<int>(block.trimmed())) : INFINITY;
  if (threadIdx.x == 0) {
    fits[blockIdx.x] = fit;
  }
}

/// One warp per part of each chosen PulseBlock. Few blocks are chosen, so speed matters little.
__global__ void parts_kernel(const float* series, const PulseBlock* blocks, const Index* chosen,
                             PartMoments* moments) {
  const Range part = blocks[chosen[blockIdx.x]].part(warp_id());
  const double origin = series[part.begin];
  double sum = 0.0;
  double squares = 0.0;
  for (Index i = part.begin + lane_id(); i < part.end; i += kWarp) {
    sum += series[i] - origin;
    squares += (series[i] - origin) * (series[i] - origin);
  }
  sum = warp_sum(sum);
  squares = warp_sum(squares);
  if (lane_id() == 0) {
    const auto count = static_cast<double>(part.size());
    moments[blockIdx.x * PulseBlock::kParts + warp_id()] = {
        origin + sum / count, fmax(squares - sum * sum / count, 0.0) / (count - 1.0)};
  }
}

// Memory-bound. The L1 cache gathers each thread's run.
__global__ void means_kernel(const float* series, float* means, Index count) {
  if (const Index i = global_thread(); i < count) {
    means[i] = PulseFinder::mean_of_run(series + i * kRungSamples);
  }
}

}  // namespace

void enqueue_run_means(const Stream& stream, const float* series, float* means, Index count) {
  constexpr int kThreads = 256;
  launch(stream, means_kernel, blocks_for(count, kThreads), kThreads, series, means, count);
}

void enqueue_block_fits(const Stream& stream, const PulsePlan& plan, const float* series,
                        const PulseBlock* blocks, BlockFit* fits) {
  const unsigned warps = blocks_for(plan.settings.block_samples, kPerThread * kWarp);
  launch(stream, warps == 1 ? fit_kernel<true> : fit_kernel<false>,
         static_cast<unsigned>(plan.blocks.size()), warps * kWarp, series, blocks,
         plan.settings.subtract_median, fits);
}

void enqueue_part_moments(const Stream& stream, const float* series, const PulseBlock* blocks,
                          std::span<const Index> chosen, PartMoments* moments) {
  launch(stream, parts_kernel, static_cast<unsigned>(chosen.size()), PulseBlock::kParts * kWarp,
         series, blocks, chosen.data(), moments);
}

}  // namespace stretto::gpu
