// The reference restates Stretto's science in float64, straight from the formulas and with no care
// for speed. It includes none of the product's headers and uses none of its tables.
#pragma once

#include <cmath>
#include <complex>
#include <cstdint>
#include <numbers>
#include <vector>

namespace reference {

using Index = std::int64_t;
using Complex = std::complex<double>;
using Series = std::vector<double>;
using Spectrum = std::vector<Complex>;

/// A range that includes `begin` and excludes `end`.
struct Interval {
  Index begin = 0;
  Index end = 0;
};

/// exp(2 pi i turns)
inline Complex phasor(double turns) {
  return std::polar(1.0, 2.0 * std::numbers::pi * (turns - std::floor(turns)));
}

}  // namespace reference
