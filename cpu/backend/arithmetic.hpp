// Scalar arithmetic, written so that the compiler can vectorise the loops around it.
#pragma once

#include <array>
#include <numeric>

#include "stretto/base/types.hpp"

namespace stretto::cpu {

/// Returns |value|^2 in double, where the square of a float cannot overflow or underflow.
inline double power_of(Complex value) {
  return double{value.real()} * value.real() + double{value.imag()} * value.imag();
}

/// Complex multiplication without operator*'s handling of infinities, and so without a branch.
template <class T>
std::complex<T> times(std::complex<T> a, std::complex<T> b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

/// Uses 16 independent accumulators, so that the loop vectorises.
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
