#pragma once

#include <complex>
#include <numbers>
#include <span>
#include <vector>

#include "stretto/base/types.hpp"

namespace stretto {

/// The Fourier transform of short profiles, by direct sums.
class ProfileHarmonics {
 public:
  explicit ProfileHarmonics(int bins) {
    for (int bin = 0; bin < bins; ++bin) {
      roots_.push_back(std::polar(1.0, -2.0 * std::numbers::pi * bin / bins));
    }
  }

  /// The number of harmonics that have a phase: those below the Nyquist frequency.
  int count() const { return static_cast<int>((roots_.size() - 1) / 2); }

  std::complex<double> of(std::span<const double> profile, int harmonic) const {
    std::complex<double> sum;
    std::size_t root = 0;
    for (const double value : profile) {
      sum += value * roots_[root];
      root += harmonic;
      root -= root >= roots_.size() ? roots_.size() : 0;
    }
    return sum;
  }

 private:
  std::vector<std::complex<double>> roots_;
};

}  // namespace stretto
