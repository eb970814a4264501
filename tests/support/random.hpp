// Seeded test data. We avoid the standard distributions, whose output differs between libraries.
#pragma once

#include <cmath>
#include <complex>
#include <cstdint>
#include <numbers>
#include <random>
#include <vector>

namespace stretto::test {

class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  /// From `low` to `high`, both included.
  std::int64_t integer(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(engine_() % static_cast<std::uint64_t>(high - low + 1));
  }

  double uniform(double low = 0.0, double high = 1.0) {
    return low + (high - low) * static_cast<double>(engine_() >> 11) * 0x1p-53;
  }

  bool coin() { return integer(0, 1) == 1; }

  /// Gaussian, with a mean power of 1.
  std::complex<double> noise() {
    const double amplitude = std::sqrt(-std::log(1.0 - uniform()));
    return std::polar(amplitude, uniform(0.0, 2.0 * std::numbers::pi));
  }

  double normal() { return std::numbers::sqrt2 * noise().real(); }

  std::vector<std::complex<double>> noise_spectrum(std::int64_t bins) {
    std::vector<std::complex<double>> spectrum(bins);
    for (auto& value : spectrum) {
      value = noise();
    }
    return spectrum;
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace stretto::test
