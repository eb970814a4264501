// The noise level of a window of a spectrum, found by one warp.
#pragma once

#include <numbers>

#include "backend/kernel.cuh"

namespace stretto::gpu {

inline constexpr int kMedianDigits = 256;

/// Shared memory for one warp.
struct MedianScratch {
  unsigned counts[kMedianDigits];
};

/// Amplitudes, and their bit patterns, sort in the same order as powers but cannot overflow.
__device__ __forceinline__ unsigned amplitude_key(float2 value) {
  return __float_as_uint(hypotf(value.x, value.y));
}

/// Returns the histogram digit that holds the key at `rank`, and makes `rank` relative to it.
__device__ inline unsigned find_digit(const MedianScratch& scratch, unsigned& rank) {
  constexpr int kPerLane = kMedianDigits / kWarp;
  const unsigned* own = scratch.counts + kPerLane * lane_id();
  unsigned total = 0;
  for (int i = 0; i < kPerLane; ++i) {
    total += own[i];
  }
  const unsigned inclusive = warp_scan(total);
  const int holder = __ffs(__ballot_sync(kAllLanes, inclusive > rank)) - 1;
  unsigned digit = kPerLane * lane_id();
  unsigned rest = rank - (inclusive - total);
  for (int i = 0; lane_id() == holder && rest >= own[i]; ++i, ++digit) {
    rest -= own[i];
  }
  rank = __shfl_sync(kAllLanes, rest, holder);
  return __shfl_sync(kAllLanes, digit, holder);
}

/// Radix selection, a byte at a time from the top. It rereads the window, which stays in cache.
__device__ inline unsigned select_key(const float2* values, int count, unsigned rank,
                                      MedianScratch& scratch) {
  unsigned key = 0;
  for (int shift = 24; shift >= 0; shift -= 8) {
    for (int digit = lane_id(); digit < kMedianDigits; digit += kWarp) {
      scratch.counts[digit] = 0;
    }
    __syncwarp();
#pragma unroll 4
    for (int i = lane_id(); i < count; i += kWarp) {
      const unsigned digit = (amplitude_key(values[i]) ^ key) >> shift;
      if (digit < kMedianDigits) {
        atomicAdd(&scratch.counts[digit], 1U);
      }
    }
    __syncwarp();
    key |= find_digit(scratch, rank) << shift;
    __syncwarp();
  }
  return key;
}

/// Returns the median power / ln 2, the mean power of noise, to every lane. All lanes must call it.
__device__ inline double median_level(const float2* spectrum, Range window,
                                      MedianScratch& scratch) {
  const float2* values = spectrum + window.begin;
  const int count = static_cast<int>(window.size());
  const unsigned lower = select_key(values, count, (count - 1) / 2, scratch);
  unsigned next = ~0U;
  int through_lower = 0;
#pragma unroll 4
  for (int i = lane_id(); i < count; i += kWarp) {
    const unsigned key = amplitude_key(values[i]);
    through_lower += key <= lower ? 1 : 0;
    next = key > lower ? min(next, key) : next;
  }
  next = warp_reduce(next, [](unsigned a, unsigned b) { return min(a, b); });
  const double a = __uint_as_float(lower);
  const double b = __uint_as_float(warp_sum(through_lower) > count / 2 ? lower : next);
  return (a * a + b * b) / (2.0 * std::numbers::ln2);
}

/// Returns 1 / sqrt(level), the factor that normalises an amplitude, or 0 if level is not positive.
__device__ __forceinline__ float scale_for_level(double level) {
  return level > 0.0 ? static_cast<float>(fmin(rsqrt(level), 3e38)) : 0.0F;
}

}  // namespace stretto::gpu
