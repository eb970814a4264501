#include "stretto/timing/ephemeris.hpp"

#include <cmath>
#include <numbers>
#include <utility>

#include "stretto/base/dispersion.hpp"
#include "stretto/timing/orbit.hpp"

namespace stretto {
namespace {

/// The sum of terms[n] t^(n + shift) / (n + shift)!. A shift of 1 integrates the series.
template <class Real>
Real taylor(const std::vector<Real>& terms, Real time_s, int shift) {
  Real sum = 0;
  Real factor = shift == 0 ? 1 : time_s;
  for (const Real term : terms) {
    sum += term * factor;
    factor *= time_s / static_cast<Real>(++shift);
  }
  return sum;
}

long double seconds_between(const Mjd& earlier, const Mjd& later) {
  return (static_cast<long double>(later.day - earlier.day) + (later.fraction - earlier.fraction)) *
         kSecondsPerDay;
}

/// The delays of a pulse that leaves at one time.
struct Delays {
  double roemer_s;  // With the Einstein delay.
  double shapiro_s;
};

Delays delays_at(const BinaryModel& model, double time_s) {
  using Kind = BinaryModel::Kind;
  const double mean = 2.0 * std::numbers::pi * taylor(model.freq_hz, time_s, 1);
  const double radius_s = model.radius_s + model.radius_rate * time_s;
  const auto shapiro_s = [&](double distance, double depth) {
    constexpr double kGrazing = 1e-9;
    return -2.0 * kSolarMass_s * model.companion_msun *
           std::log(std::fmax(distance - model.sin_inclination * depth, kGrazing));
  };
  if (model.kind == Kind::ell1) {
    const double eps1 = model.eps1 + model.eps1_rate_hz * time_s;
    const double eps2 = model.eps2 + model.eps2_rate_hz * time_s;
    return {radius_s * (std::sin(mean) +
                        0.5 * (eps2 * std::sin(2.0 * mean) - eps1 * std::cos(2.0 * mean))),
            shapiro_s(1.0, std::sin(mean))};
  }
  const double e = model.eccentricity + model.eccentricity_rate_hz * time_s;
  const double root = std::sqrt(1.0 - e * e);
  const double anomaly = eccentric_anomaly_rad(mean, e);
  const double sine = std::sin(anomaly);
  const double cosine = std::cos(anomaly);
  // In DD the periastron advances with the true anomaly, and in BT with time.
  const double true_anomaly = anomaly + 2.0 * std::atan(e * sine / (1.0 + root - e * cosine));
  const double advance_s = model.kind == Kind::dd
                               ? true_anomaly / (2.0 * std::numbers::pi * model.freq_hz.front())
                               : time_s;
  const double omega = model.periastron_rad + model.periastron_rate_rad_s * advance_s;
  const double depth = (cosine - e) * std::sin(omega) + root * sine * std::cos(omega);
  return {radius_s * depth + model.gamma_s * sine,
          model.kind == Kind::dd ? shapiro_s(1.0 - e * cosine, depth) : 0.0};
}

double glitch_turns(const Glitch& glitch, double since_s) {
  if (since_s <= 0.0) {
    return 0.0;
  }
  const double recovered_s =
      glitch.decay_s > 0.0 ? -glitch.decay_s * std::expm1(-since_s / glitch.decay_s) : 0.0;
  return glitch.turns + glitch.step.turns(since_s) + glitch.decaying_hz * recovered_s;
}

}  // namespace

double BinaryModel::delay_s(double seen_s) const {
  constexpr int kRounds = 5;  // Each shrinks the error by v / c.
  Delays delays{0.0, 0.0};
  for (int round = 0; round < kRounds; ++round) {
    delays = delays_at(*this, seen_s - delays.roemer_s);
  }
  return delays.roemer_s + delays.shapiro_s;
}

double Ephemeris::dm_at(const Mjd& time) const {
  return taylor(dm, time.seconds_since(dm_epoch), 0);
}

SkyPosition Ephemeris::position_at(const Mjd& time) const {
  const double days = time.seconds_since(position_epoch) / kSecondsPerDay;
  return {position.value().ra_deg + motion_per_day.ra_deg * days,
          position->dec_deg + motion_per_day.dec_deg * days};
}

Predictor::Predictor(Ephemeris ephemeris, const Receiver& receiver, const Mjd& start,
                     double duration_s)
    : ephemeris_(std::move(ephemeris)),
      receiver_(receiver),
      start_(start),
      dm_(ephemeris_.dm_at(start)) {
  if (receiver.site) {
    Observation observation;
    const SkyPosition position = ephemeris_.position_at(start);
    observation.ra_deg = position.ra_deg;
    observation.dec_deg = position.dec_deg;
    observation.start = start;
    track_ = track_barycentre(observation, *receiver.site, duration_s);
  }
  if (const auto zero = std::exchange(ephemeris_.zero, std::nullopt)) {
    zero_turns_ = Predictor(ephemeris_, zero->receiver, zero->time, 0.0).turns(0.0);
  }
}

double Predictor::velocity(double time_s) const {
  if (!track_) {
    return 0.0;
  }
  // Over a whole step on each side, the slope is continuous in time.
  const double step_s = track_->step_s;
  return 1.0 - (barycentric_time_s(*track_, time_s + step_s) -
                barycentric_time_s(*track_, time_s - step_s)) /
                   (2.0 * step_s);
}

long double Predictor::turns(double time_s) const {
  const Mjd& origin = track_ ? track_->start : start_;
  double since_s = track_ ? barycentric_time_s(*track_, time_s) : time_s;
  if (receiver_.freq_mhz > 0.0) {
    since_s -= dispersion_delay_s(dm_, receiver_.freq_mhz * (1.0 + velocity(time_s)));
  }
  if (const std::optional<BinaryModel>& binary = ephemeris_.binary) {
    since_s -= binary->delay_s(origin.seconds_since(binary->epoch) + since_s);
  }
  long double turns =
      taylor(ephemeris_.freq_hz, seconds_between(ephemeris_.epoch, origin) + since_s, 1);
  for (const Glitch& glitch : ephemeris_.glitches) {
    turns += glitch_turns(glitch, origin.seconds_since(glitch.epoch) + since_s);
  }
  return turns - zero_turns_;
}

}  // namespace stretto
