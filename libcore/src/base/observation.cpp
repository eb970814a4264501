#include "stretto/base/observation.hpp"

#include <algorithm>
#include <numbers>

namespace stretto {

double separation_deg(const SkyPosition& a, const SkyPosition& b) {
  constexpr double kRadians = std::numbers::pi / 180.0;
  const auto haversine = [](double angle_deg) {
    return std::pow(std::sin(0.5 * kRadians * angle_deg), 2);
  };
  const double sum = haversine(a.dec_deg - b.dec_deg) + std::cos(kRadians * a.dec_deg) *
                                                            std::cos(kRadians * b.dec_deg) *
                                                            haversine(a.ra_deg - b.ra_deg);
  return 2.0 * std::asin(std::sqrt(std::clamp(sum, 0.0, 1.0))) / kRadians;
}

}  // namespace stretto
