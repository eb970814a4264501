#include "stretto/search/related_trials.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace stretto {

double independent_share(double points, double depth, double step_variance) {
  return (1.0 + (points - 1.0) * std::erf(0.5 * std::sqrt(depth * step_variance))) / points;
}

double RelatedTrials::independent(double frequency_hz, double depth) const {
  if (count == 1) {
    return 1.0;
  }
  // Once any shift reaches half a sample, rounding moves some samples by a whole sample and leaves
  // the rest. That adds phase variance. A small amount of it counts for less, because the peak then
  // wanders like a random walk.
  const auto points = static_cast<double>(count);
  const double span = std::sqrt(12.0) * step_s / sample_time_s;  // in samples
  const double part = std::min(span, 1.0);
  const double rounding = part * (1.0 / 2 - part / 3) * std::clamp(points * span - 0.5, 0.0, 1.0);
  const double sample_rad = 2.0 * std::numbers::pi * frequency_hz * sample_time_s;
  const double smooth = std::pow(sample_rad * span, 2) / 12.0;
  const double rough = 2.0 * (1.0 - std::cos(sample_rad)) * rounding;
  const double variance = smooth + rough * depth * rough / (depth * rough + 0.5);
  return points * independent_share(points, depth, variance);
}

RelatedTrials dm_trials(Index count, double dm_step, double sweep_s_per_dm, double sample_time_s) {
  return {count, std::abs(dm_step) * sweep_s_per_dm / std::sqrt(12.0), sample_time_s};
}

}  // namespace stretto
