#include "reference/base/significance.hpp"

#include <cmath>
#include <numbers>

namespace reference {
namespace {

/// Bisects [0, high] for the point at which a condition turns from true to false.
template <class Below>
double bisect(double high, Below below) {
  double low = 0.0;
  for (int step = 0; step < 64; ++step) {
    const double middle = (low + high) / 2.0;
    (below(middle) ? low : high) = middle;
  }
  return low;
}

}  // namespace

double sigma_of_power(double power, int harmonics, double trials) {
  long double series = 0.0L;  // Its range holds the 31st power of any float.
  long double term = 1.0L;
  for (int j = 0; j < harmonics; ++j) {
    series += term;
    term *= power / (j + 1);
  }
  const double log_p = std::log(trials) - power + static_cast<double>(std::log(series));
  if (log_p < -600.0) {
    const double t = std::sqrt(-2.0 * log_p);
    return t - (2.515517 + 0.802853 * t + 0.010328 * t * t) /
                   (1.0 + 1.432788 * t + 0.189269 * t * t + 0.001308 * t * t * t);
  }
  return bisect(36.0, [&](double sigma) {
    return std::log(std::erfc(sigma / std::numbers::sqrt2) / 2.0) > log_p;
  });
}

double power_of_sigma(double sigma, int harmonics, double trials) {
  return bisect(sigma * sigma + 1000.0,
                [&](double power) { return sigma_of_power(power, harmonics, trials) < sigma; });
}

}  // namespace reference
