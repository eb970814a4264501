// The short time series of InterpolatedPoint, computed by a block in shared memory.
#pragma once

#include <numbers>

#include "backend/kernel.cuh"
#include "stretto/accel/fourier_interpolator.hpp"

namespace stretto::gpu {

__device__ __forceinline__ int reverse_bits(int index, int length) {
  return static_cast<int>(__brev(index) >> (__clz(length) + 1));
}

/// phasor(), several times faster, and with an error of 4e-7.
__device__ __forceinline__ float2 rough_phasor(float turns) {
  float2 result;
  __sincosf(2.0F * std::numbers::pi_v<float> * (turns - rintf(turns)), &result.y, &result.x);
  return result;
}

/// An unscaled in-place inverse FFT. The input is in bit-reversed order.
__device__ inline void inverse_fft(float2* values, int length) {
  float step = 0.5F;  // The turns between a stage's twiddle factors.
  for (int half = 1; half < length; half *= 2, step *= 0.5F) {
    __syncthreads();
    for (int i = threadIdx.x; i < length / 2; i += blockDim.x) {
      const int j = i & (half - 1);
      float2* pair = values + 2 * i - j;
      const float2 turned = rough_phasor(step * j) * pair[half];
      pair[half] = pair[0] - turned;
      pair[0] = pair[0] + turned;
    }
  }
  __syncthreads();
}

/// Fills the point.bins() values of `series`. Each thread may then read those that it would visit
/// in a loop with the block's stride.
__device__ inline void interpolate(const float2* spectrum, Index bins, const RzwPoint& point,
                                   float2* series) {
  const int length = point.bins();
  const float per_length = 1.0F / length;  // It is exact.
  const Index first_bin = point.first_bin();
  for (int j = threadIdx.x; j < length; j += blockDim.x) {
    const Index bin = first_bin + j;
    const float2 value = 0 < bin && bin < bins ? spectrum[bin] : float2{};
    series[reverse_bits(j, length)] = per_length * value * rough_phasor(0.5F * j * per_length);
  }
  inverse_fft(series, length);
  for (int n = threadIdx.x; n < length; n += blockDim.x) {
    const double u = (n + 0.5F) * per_length;
    const double turns =
        u * (static_cast<double>(first_bin) - point.r + 0.5 * point.z * (1.0 - u)) -
        point.w * jerk_turns(u);
    series[n] = series[n] * rough_phasor(static_cast<float>(turns - rint(turns)));
  }
}

/// The subint whose number is the calling thread's lane.
__device__ inline float2 sum_subint(const float2* series, int length) {
  static_assert(kInterpolationSubints == kWarp);
  const int per_subint = length / kInterpolationSubints;
  float2 sum{};
  for (int i = 0; i < per_subint; ++i) {
    sum = sum + series[lane_id() * per_subint + i];
  }
  return sum;
}

}  // namespace stretto::gpu
