#pragma once

#include <array>
#include <numeric>

#include "stretto/types.hpp"

namespace stretto::cpu {

/// Adds in several independent chains, which the compiler can turn into vectors.
inline double sum_in_double(const float* values, Index count) {
  constexpr int kChains = 16;
  std::array<double, kChains> sums{};
  Index done = 0;
  for (; done + kChains <= count; done += kChains) {
    for (int chain = 0; chain < kChains; ++chain) {
      sums[chain] += values[done + chain];
    }
  }
  return std::accumulate(values + done, values + count,
                         std::accumulate(sums.begin(), sums.end(), 0.0));
}

}  // namespace stretto::cpu
