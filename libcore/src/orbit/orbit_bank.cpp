#include "stretto/orbit/orbit_bank.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "orbit/delay_shape.hpp"

namespace stretto {

Orbit OrbitTemplate::orbit() const {
  return {2.0 * std::numbers::pi / rate_rad_s, radius_s, phase_rad / rate_rad_s, eccentricity,
          periastron_rad};
}

OrbitBank::OrbitBank(const OrbitRequest& request, double duration_s) : duration_s_(duration_s) {
  if (const auto* range = std::get_if<OrbitRange>(&request)) {
    range_ = *range;
    templates_ = design_bank(*range, duration_s);
  } else {
    templates_ = std::get<std::vector<OrbitTemplate>>(request);
  }
  constexpr int kAxes = 4;
  std::vector<DelayShape> shapes(templates_.size());
  std::ranges::transform(templates_, shapes.begin(), [=](const OrbitTemplate& one) {
    return shape_of(one.orbit(), duration_s);
  });
  std::vector<std::uint64_t> cells(shapes.size());
  for (int octave = 0; octave < kOctaves; ++octave) {
    std::ranges::transform(shapes, cells.begin(), [=](const DelayShape& shape) {
      return cell_of(shape, std::ldexp(kFinest_s, octave), kAxes);
    });
    std::ranges::sort(cells);
    log_distinct_[octave] = std::log(std::ranges::unique(cells).begin() - cells.begin());
  }
}

double OrbitBank::distinct(double resolution_s) const {
  const double place = std::clamp(std::log2(resolution_s / kFinest_s), 0.0, kOctaves - 1.0);
  const int octave = std::min(static_cast<int>(place), kOctaves - 2);
  return std::exp(std::lerp(log_distinct_[octave], log_distinct_[octave + 1], place - octave));
}

}  // namespace stretto
