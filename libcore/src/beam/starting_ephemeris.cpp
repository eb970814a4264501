#include "stretto/beam/starting_ephemeris.hpp"

#include <fmt/format.h>

#include <cmath>

#include "stretto/base/dispersion.hpp"

namespace stretto {
namespace {

/// As J0534+2200.
std::string name_at(const SkyPosition& position) {
  constexpr double kRounding = 1e-6;
  const auto minutes = static_cast<int>(position.ra_deg * 4.0 + kRounding);
  const auto arcminutes = static_cast<int>(std::abs(position.dec_deg) * 60.0 + kRounding);
  return fmt::format("J{:02}{:02}{}{:02}{:02}", minutes / 60 % 24, minutes % 60,
                     position.dec_deg < 0.0 ? '-' : '+', arcminutes / 60, arcminutes % 60);
}

}  // namespace

Ephemeris starting_ephemeris(const Candidate& candidate, const SkyPosition& position,
                             const SeriesClock& clock) {
  const Stretch& stretch = candidate.stretch;
  const double half_s = 0.5 * stretch.duration_s();
  const auto at_barycentre_s = [&](double time_s) {
    return clock.track != nullptr ? barycentric_time_s(*clock.track, stretch.start_s + time_s)
                                  : stretch.start_s + time_s;
  };
  // The barycentre's seconds in one of the series', and the change of that.
  const double rate = (at_barycentre_s(2.0 * half_s) - at_barycentre_s(0.0)) / (2.0 * half_s);
  const double rate_hz =
      (at_barycentre_s(2.0 * half_s) + at_barycentre_s(0.0) - 2.0 * at_barycentre_s(half_s)) /
      (half_s * half_s);

  const std::optional<Orbit>& orbit = candidate.best_phase().orbit;
  const double middle_s = orbit ? orbit->pulsar_time_s(half_s) : half_s;
  const double delay_s =
      (orbit ? orbit->delay_s(middle_s) : 0.0) +
      (clock.radio_mhz > 0.0 ? dispersion_delay_s(candidate.best_dm(), clock.radio_mhz) : 0.0);
  const Mjd origin = clock.track != nullptr ? clock.track->start : stretch.epoch.value();
  const Spin spin = candidate.best_phase().at_start(stretch.duration_s()).at(middle_s);

  Ephemeris ephemeris{
      .name = name_at(position),
      .epoch = origin.plus_seconds(at_barycentre_s(half_s) - delay_s),
      .freq_hz = {spin.freq_hz / rate, spin.fdot_hz_s - spin.freq_hz * rate_hz, spin.fddot_hz_s2},
      .position = position,
      .dm = {candidate.best_dm()}};
  if (orbit) {
    ephemeris.binary = BinaryModel{
        .epoch = ephemeris.epoch.plus_seconds(rate * orbit->from(middle_s).periastron_s),
        .freq_hz = {1.0 / (rate * orbit->period_s)},
        .radius_s = rate * orbit->radius_s,
        .eccentricity = orbit->eccentricity,
        .periastron_rad = orbit->periastron_rad};
  }
  return ephemeris;
}

}  // namespace stretto
