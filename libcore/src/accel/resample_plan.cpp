#include "stretto/accel/resample_plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "stretto/base/error.hpp"
#include "stretto/base/observation.hpp"

namespace stretto {

double ResamplePlan::step_m_s2() const {
  return kSpeedOfLight_m_s * drift_per_trial() / search.spectrum.duration_s;
}

Index ResamplePlan::orbit_intervals() const {
  // A cubic misses a sine of amplitude x by 0.0234 x times the fourth power of its step in radians.
  constexpr double kErrorPerSample = 0.0234 / 0.05;
  constexpr double kMaxIntervals = 16384.0;
  const double duration_s = search.spectrum.duration_s;
  double intervals = 4.0;
  for (const OrbitTemplate& one : search.settings.orbits->templates()) {
    const double e = one.eccentricity;
    const double fastest_rad_s = one.rate_rad_s * std::sqrt((1.0 + e) / std::pow(1.0 - e, 3));
    const double radius = one.radius_s * static_cast<double>(samples()) / duration_s;
    intervals = std::max(
        intervals, fastest_rad_s * duration_s * std::sqrt(std::sqrt(kErrorPerSample * radius)));
  }
  if (intervals > kMaxIntervals) {
    throw InputError(
        "the bank has an orbit too short or too eccentric to resample a series so long");
  }
  return static_cast<Index>(std::ceil(intervals));
}

Index ResamplePlan::orbit_knot_count() const {
  return search.settings.orbits ? trials().size() * (orbit_intervals() + OrbitShifts::kExtraKnots)
                                : 0;
}

std::vector<double> ResamplePlan::orbit_knots() const {
  std::vector<double> knots;
  if (!search.settings.orbits) {
    return knots;
  }
  const Index intervals = orbit_intervals();
  const double duration_s = search.spectrum.duration_s;
  const double step_s = duration_s / static_cast<double>(intervals);
  const double half_samples_per_s = 2.0 * static_cast<double>(samples()) / duration_s;
  knots.reserve(orbit_knot_count());
  for (const OrbitTemplate& one : search.settings.orbits->templates()) {
    const OrbitalShift shift(one.orbit(), duration_s);
    for (Index knot = -1; knot <= intervals + 1; ++knot) {
      knots.push_back(half_samples_per_s * shift.at(static_cast<double>(knot) * step_s));
    }
  }
  return knots;
}

void ResamplePlan::add_motion(int trial, FourierCandidate& candidate) const {
  double z_per_r = trial * drift_per_trial();
  double w_per_r = 0.0;
  if (search.settings.orbits) {
    const double duration_s = search.spectrum.duration_s;
    const Orbit& orbit =
        candidate.orbit.emplace(search.settings.orbits->templates()[trial].orbit());
    const Spin drift = OrbitalShift(orbit, duration_s).drift(1.0 / duration_s);
    z_per_r = drift.fdot_hz_s * std::pow(duration_s, 2);
    w_per_r = drift.fddot_hz_s2 * std::pow(duration_s, 3);
  }
  candidate.trial = trial;
  candidate.z += z_per_r * candidate.r;
  candidate.w += w_per_r * candidate.r;
  for (HarmonicFit& fit : candidate.fits) {
    fit.z += z_per_r * fit.r;
    fit.w += w_per_r * fit.r;
  }
}

Range plan_resample_trials(const ResamplePlan& plan, const AccelerationRange& range) {
  // Below this drift, the runs at both ends of a series are not shifted at all.
  constexpr double kMaxDrift = 0.05;
  const double low = std::round(range.low_m_s2 / plan.step_m_s2());
  const double high = std::round(range.high_m_s2 / plan.step_m_s2());
  if (std::max(-low, high) * plan.drift_per_trial() > kMaxDrift) {
    throw InputError(fmt::format(
        "too long to resample for {:g} m/s^2: over {:g} s, the limit is about {:.3g} m/s^2",
        std::max(-range.low_m_s2, range.high_m_s2), plan.search.spectrum.duration_s,
        kMaxDrift * kSpeedOfLight_m_s / plan.search.spectrum.duration_s));
  }
  return {static_cast<Index>(low), static_cast<Index>(high) + 1};
}

}  // namespace stretto
