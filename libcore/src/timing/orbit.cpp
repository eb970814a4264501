#include "stretto/timing/orbit.hpp"

#include <cmath>
#include <numbers>

namespace stretto {
namespace {

constexpr double kTwoPi = 2.0 * std::numbers::pi;
constexpr int kMaxIterations = 60;

}  // namespace

double eccentric_anomaly_rad(double mean_anomaly_rad, double eccentricity) {
  if (eccentricity == 0.0) {
    return mean_anomaly_rad;
  }
  const double mean = std::remainder(mean_anomaly_rad, kTwoPi);
  // From this start, Newton's method converges at any eccentricity (Danby 1987).
  double anomaly = mean + std::copysign(0.85 * eccentricity, mean);
  for (int i = 0; i < kMaxIterations; ++i) {
    const double step = (anomaly - eccentricity * std::sin(anomaly) - mean) /
                        (1.0 - eccentricity * std::cos(anomaly));
    anomaly -= step;
    if (std::abs(step) < 1e-13) {
      break;
    }
  }
  return anomaly + (mean_anomaly_rad - mean);
}

double Orbit::delay_s(double time_s) const {
  const double anomaly =
      eccentric_anomaly_rad(kTwoPi * (time_s - periastron_s) / period_s, eccentricity);
  if (eccentricity == 0.0) {
    return radius_s * std::sin(anomaly + periastron_rad);
  }
  return radius_s * ((std::cos(anomaly) - eccentricity) * std::sin(periastron_rad) +
                     std::sqrt(1.0 - eccentricity * eccentricity) * std::sin(anomaly) *
                         std::cos(periastron_rad));
}

double Orbit::pulsar_time_s(double seen_s) const {
  const double first_delay_s = delay_s(0.0);
  double time_s = seen_s;
  // Each round shrinks the error by v / c.
  for (int i = 0; i < kMaxIterations; ++i) {
    const double step_s = seen_s + first_delay_s - delay_s(time_s) - time_s;
    time_s += step_s;
    if (std::abs(step_s) < 1e-9) {
      break;
    }
  }
  return time_s;
}

double Orbit::top_speed() const {
  return kTwoPi * radius_s / period_s * std::sqrt((1.0 + eccentricity) / (1.0 - eccentricity));
}

bool Orbit::is_possible() const {
  return period_s > 0.0 && radius_s >= 0.0 && eccentricity >= 0.0 && eccentricity < 1.0 &&
         top_speed() < 0.1 && std::isfinite(delay_s(0.0));
}

Orbit Orbit::from(double time_s) const {
  Orbit later = *this;
  later.periastron_s = std::remainder(periastron_s - time_s, period_s);
  return later;
}

OrbitalShift::OrbitalShift(const Orbit& orbit, double duration_s)
    : orbit_(orbit), duration_s_(duration_s), rate_(orbit.pulsar_time_s(duration_s) / duration_s) {}

double OrbitalShift::at(double time_s) const {
  return (rate_ - 1.0) * time_s + orbit_.delay_s(rate_ * time_s) - orbit_.delay_s(0.0);
}

Spin OrbitalShift::drift(double freq_hz) const {
  // A drift z adds -z / 8 turns in the middle, and w adds w / 128 and -w / 128 at the quarters.
  const double z = 8.0 * freq_hz * at(0.5 * duration_s_);
  const double w = 64.0 * freq_hz * (at(0.75 * duration_s_) - at(0.25 * duration_s_));
  return {0.0, z / std::pow(duration_s_, 2), w / std::pow(duration_s_, 3)};
}

}  // namespace stretto
