// The matrix product of the tensor cores.
#pragma once

#include <array>
#include <cstdint>

#include "emulator/warp.hpp"

namespace emulator {

inline float half_at(std::uint64_t halves, int index) {
  using Shorts = short __attribute__((vector_size(16)));
  return __builtin_ia32_vcvtph2ps(Shorts{static_cast<short>(halves >> (16 * index))})[0];
}

/// mma.sync m16n8k8, with 16-bit factors and 32-bit sums. Lane 4 g + t holds columns 2 t and
/// 2 t + 1 of rows g and g + 8 of A and of the sums, and rows 2 t and 2 t + 1 of column g of B.
inline void add_matrix_product(float& sum0, float& sum1, float& sum2, float& sum3, unsigned a_top,
                               unsigned a_bottom, unsigned b) {
  const std::array a_values =
      exchange(WarpOperation::product, ~0U, a_top | std::uint64_t{a_bottom} << 32).values;
  const std::array b_values = exchange(WarpOperation::product, ~0U, b).values;
  const auto element = [&](int lower, int column) {
    float sum = 0.0F;
    for (int k = 0; k < 8; ++k) {
      sum += half_at(a_values[lane() / 4 * 4 + k / 2], 2 * lower + k % 2) *
             half_at(b_values[4 * (2 * (lane() % 4) + column) + k / 2], k % 2);
    }
    return sum;
  };
  sum0 += element(0, 0);
  sum1 += element(0, 1);
  sum2 += element(1, 0);
  sum3 += element(1, 1);
}

}  // namespace emulator
