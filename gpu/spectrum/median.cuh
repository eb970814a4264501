// The noise level of a window of a spectrum, found by a team: one warp, or a whole block.
#pragma once

#include <numbers>

#include "backend/kernel.cuh"

namespace stretto::gpu {

inline constexpr int kMedianDigits = 256;
/// The most keys that a thread should keep in registers.
inline constexpr int kMaxLaneKeys = 32;

/// Shared memory for one team.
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

/// A thread's share of the keys of a window. The first `Kept` stay in registers.
template <int Warps, int Kept>
class WindowKeys {
 public:
  __device__ WindowKeys(const float2* values, int count) : values_(values), count_(count) {
    unroll<Kept>([&](auto j) {
      const int i = Team<Warps>::thread() + j.value * Team<Warps>::kThreads;
      kept_[j.value] = i < count ? amplitude_key(values[i]) : 0;
    });
  }

  template <class Body>
  __device__ void for_each(const Body& body) const {
    constexpr int kStride = Team<Warps>::kThreads;
    unroll<Kept>([&](auto j) {
      if (Team<Warps>::thread() + j.value * kStride < count_) {
        body(kept_[j.value]);
      }
    });
    for (int i = Team<Warps>::thread() + Kept * kStride; i < count_; i += kStride) {
      body(amplitude_key(values_[i]));
    }
  }

  /// Radix selection, a byte at a time from the top.
  __device__ unsigned select(unsigned rank, MedianScratch& scratch) const {
    unsigned chosen = 0;
    for (int shift = 24; shift >= 0; shift -= 8) {
      for (int digit = Team<Warps>::thread(); digit < kMedianDigits;
           digit += Team<Warps>::kThreads) {
        scratch.counts[digit] = 0;
      }
      Team<Warps>::wait();
      for_each([&](unsigned key) {
        if (const unsigned digit = (key ^ chosen) >> shift; digit < kMedianDigits) {
          atomicAdd(&scratch.counts[digit], 1U);
        }
      });
      Team<Warps>::wait();
      chosen |= find_digit(scratch, rank) << shift;
      Team<Warps>::wait();
    }
    return chosen;
  }

 private:
  const float2* values_;
  int count_;
  unsigned kept_[Kept];
};

/// Returns the median power / ln 2, the mean power of noise. The whole team must call it.
template <int Warps, int Kept>
__device__ double median_level(const float2* spectrum, Range window, MedianScratch& scratch) {
  const int count = static_cast<int>(window.size());
  const WindowKeys<Warps, Kept> keys(spectrum + window.begin, count);
  const unsigned lower = keys.select((count - 1) / 2, scratch);
  unsigned next = ~0U;
  unsigned through_lower = 0;
  keys.for_each([&](unsigned key) {
    through_lower += key <= lower ? 1 : 0;
    next = key > lower ? min(next, key) : next;
  });
  next = Team<Warps>::reduce(next, [](unsigned a, unsigned b) { return min(a, b); });
  through_lower = Team<Warps>::reduce(through_lower, [](unsigned a, unsigned b) { return a + b; });
  const double a = __uint_as_float(lower);
  const double b = __uint_as_float(static_cast<int>(through_lower) > count / 2 ? lower : next);
  return (a * a + b * b) / (2.0 * std::numbers::ln2);
}

/// Divides amplitudes by the root of a noise level. It gives 0 if the level is not positive.
class LevelScale {
 public:
  __device__ explicit LevelScale(double level) {
    // The factor for the faintest floats is itself beyond the range of a float.
    constexpr double kFaint = 0x1p-128;
    boost_ = level < kFaint ? 0x1p64F : 1.0F;
    factor_ =
        level > 0.0 ? static_cast<float>(rsqrt(level < kFaint ? level / kFaint : level)) : 0.0F;
  }

  __device__ float2 operator()(float2 amplitude) const { return boost_ * (factor_ * amplitude); }

 private:
  float factor_;
  float boost_;
};

}  // namespace stretto::gpu
