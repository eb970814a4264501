#include "reference/orbit/orbit.hpp"

#include <cmath>

namespace reference {
namespace {

/// Finds where a rising function reaches `value`, within `reach` of it.
template <class Function>
double solve(const Function& function, double value, double reach) {
  double low = value - reach;
  double high = value + reach;
  for (int i = 0; i < 45; ++i) {
    const double middle = 0.5 * (low + high);
    (function(middle) < value ? low : high) = middle;
  }
  return low;
}

/// The distance along the line of sight, from the true anomaly and the radius.
double delay(const Orbit& orbit, double time) {
  const double e = orbit.eccentricity;
  const double mean = orbit.rate * time - orbit.phase;
  const double eccentric =
      e == 0.0 ? mean : solve([e](double angle) { return angle - e * std::sin(angle); }, mean, 1.0);
  const double true_anomaly = 2.0 * std::atan2(std::sqrt(1.0 + e) * std::sin(eccentric / 2.0),
                                               std::sqrt(1.0 - e) * std::cos(eccentric / 2.0));
  return orbit.radius * (1.0 - e * std::cos(eccentric)) * std::sin(true_anomaly + orbit.omega);
}

}  // namespace

double Orbit::arrival(double time) const {
  return time + delay(*this, time) - delay(*this, 0.0);
}

double Orbit::departure(double arrival_time) const {
  return solve([this](double time) { return arrival(time); }, arrival_time, 4.0 * radius);
}

}  // namespace reference
