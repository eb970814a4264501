// The errors are those of Ransom, Eikenberry and Middleditch (2002).
#include "stretto/search/fourier_candidate.hpp"

#include <cmath>
#include <numbers>

namespace stretto {

using std::numbers::pi;

double HarmonicFit::power_error() const {
  return std::sqrt(2.0 * power);
}

double HarmonicFit::phase_error_rad() const {
  return 1.0 / std::sqrt(2.0 * power);
}

double HarmonicFit::centroid_error() const {
  return 1.0 / std::sqrt(24.0 * power);
}

double HarmonicFit::purity_error() const {
  return 1.0 / (purity * std::sqrt(10.0 * power));
}

double HarmonicFit::r_error() const {
  return 3.0 / (pi * purity * std::sqrt(6.0 * power));
}

double HarmonicFit::z_error() const {
  return 3.0 * std::sqrt(10.0) / (pi * purity * purity * std::sqrt(power));
}

}  // namespace stretto
