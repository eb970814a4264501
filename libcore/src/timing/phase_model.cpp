#include "stretto/timing/phase_model.hpp"

namespace stretto {
namespace {

/// The same rotation, against a clock of which one second is `rate` seconds of the present one.
Spin with_clock(const Spin& spin, double rate) {
  return {spin.freq_hz * rate, spin.fdot_hz_s * rate * rate, spin.fddot_hz_s2 * rate * rate * rate};
}

Spin mean_of(const Spin& start, double duration_s) {
  return {start.turns(duration_s) / duration_s, start.at(duration_s / 2.0).fdot_hz_s,
          start.fddot_hz_s2};
}

Spin start_of(const Spin& mean, double duration_s) {
  return {mean.freq_hz - duration_s * (mean.fdot_hz_s / 2.0 - duration_s * mean.fddot_hz_s2 / 12.0),
          mean.fdot_hz_s - duration_s * mean.fddot_hz_s2 / 2.0, mean.fddot_hz_s2};
}

Spin with_drift(const Spin& mean, const Spin& drift) {
  return {mean.freq_hz, mean.fdot_hz_s + drift.fdot_hz_s, mean.fddot_hz_s2 + drift.fddot_hz_s2};
}

}  // namespace

PhaseModel PhaseModel::from_start(const Spin& start, double duration_s,
                                  const std::optional<Orbit>& orbit) {
  if (!orbit) {
    return {mean_of(start, duration_s)};
  }
  const OrbitalShift shift(*orbit, duration_s);
  const Spin own = mean_of(with_clock(start, shift.rate()), duration_s);
  return {with_drift(own, shift.drift(own.freq_hz)), orbit};
}

Spin PhaseModel::at_start(double duration_s) const {
  if (!orbit) {
    return start_of(mean, duration_s);
  }
  const OrbitalShift shift(*orbit, duration_s);
  return with_clock(start_of(with_drift(mean, shift.drift(-mean.freq_hz)), duration_s),
                    1.0 / shift.rate());
}

double PhaseModel::freq_hz_at(double time_s, double duration_s) const {
  const double own_hz = at_start(duration_s).at(time_s).freq_hz;
  if (!orbit) {
    return own_hz;
  }
  const double step_s = 1e-3 * orbit->period_s;
  return own_hz * (orbit->pulsar_time_s(time_s + step_s) - orbit->pulsar_time_s(time_s - step_s)) /
         (2.0 * step_s);
}

}  // namespace stretto
