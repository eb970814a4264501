#include "stretto/base/observation.hpp"

#include <algorithm>

namespace stretto {

double separation_deg(const SkyPosition& a, const SkyPosition& b) {
  const auto haversine = [](double angle_deg) {
    return std::pow(std::sin(0.5 * kRadiansPerDegree * angle_deg), 2);
  };
  const double sum = haversine(a.dec_deg - b.dec_deg) +
                     std::cos(kRadiansPerDegree * a.dec_deg) *
                         std::cos(kRadiansPerDegree * b.dec_deg) * haversine(a.ra_deg - b.ra_deg);
  return 2.0 * std::asin(std::sqrt(std::clamp(sum, 0.0, 1.0))) / kRadiansPerDegree;
}

}  // namespace stretto
