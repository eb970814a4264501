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
