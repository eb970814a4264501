// Phases in turns, as complex numbers.
#pragma once

#include <cmath>
#include <complex>
#include <numbers>

namespace stretto {

/// exp(2 pi i turns). Whole turns are dropped first, so that they cost no precision.
inline std::complex<double> phasor(double turns) {
  return std::polar(1.0, 2.0 * std::numbers::pi * (turns - std::floor(turns)));
}

}  // namespace stretto
