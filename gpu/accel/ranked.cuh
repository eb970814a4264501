// A power and its point, as one number that is greater for the better of two, and never 0. So the
// greatest does not depend on the order in which they come. Of equal powers, the lower point wins.
#pragma once

#include "backend/kernel.cuh"

namespace stretto::gpu {

using Ranked = unsigned long long;

__device__ __forceinline__ Ranked rank(float power, unsigned point) {
  return Ranked{__float_as_uint(power)} << 32 | ~point;
}

__device__ __forceinline__ float power_in(Ranked ranked) {
  return __uint_as_float(ranked >> 32);
}

__device__ __forceinline__ int point_in(Ranked ranked) {
  return ~static_cast<unsigned>(ranked);
}

}  // namespace stretto::gpu
