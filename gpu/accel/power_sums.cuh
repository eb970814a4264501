// How a kernel fills the rows of PowerSums.
#pragma once

#include "accel/power_sums.hpp"
#include "backend/kernel.cuh"

namespace stretto::gpu {

/// Returns the powers at bins[0] and half a bin above it. The next higher bin is bins[Up]. The
/// amplitude between them is the sum over t < Reach of gain / (2 t + 1) (X_(-t) - X_(1 + t)).
template <int Reach, int Up = 1>
__device__ __forceinline__ float2 two_powers(const float2* bins, float gain) {
  float2 between{};
  unroll<Reach>([&](auto t) {
    const float weight = gain / static_cast<float>(2 * t.value + 1);
    between = between + weight * (bins[-Up * t.value] - bins[Up * (1 + t.value)]);
  });
  return {power_of(bins[0]), power_of(between)};
}

/// Stores the two_powers() of a bin, unless it lies past the end of the row.
__device__ __forceinline__ void store_powers(const CodedPowers& to, Index row, Index bin,
                                             float2 powers) {
  const auto code = [&](float power) {
    return static_cast<unsigned char>(
        __float2int_ru(fminf(power * to.code_scale, CodedPowers::kMaxCode)));
  };
  if (2 * bin < to.pitch) {
    reinterpret_cast<float2*>(to.powers + row * to.pitch)[bin] = powers;
    reinterpret_cast<uchar2*>(to.codes + row * to.pitch)[bin] = {code(powers.x), code(powers.y)};
  }
}

}  // namespace stretto::gpu
