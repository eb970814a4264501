#include "stretto/timing/barycentre.hpp"

#include <erfa.h>
#include <erfam.h>
#include <fmt/format.h>

#include <cmath>
#include <mutex>

#include "stretto/base/error.hpp"

namespace stretto {
namespace {

// UTC begins in 1960, and the ephemeris is fitted up to 2100.
constexpr double kFirstMjd = 36934.0;
constexpr double kEndMjd = 88069.0;
constexpr double kMaxDays = 100.0;

constexpr double kStep_s = 20.0;     // Linear interpolation over it errs by under 10 ns.
constexpr Index kVelocitySteps = 3;  // Velocities are central differences over +-3 steps.

struct LeapSeconds {
  double tai_minus_utc_s = 0.0;
  bool are_known = false;
};

/// eraUtctai() would stretch a day with a leap second to 86401 s, which recorders do not.
LeapSeconds leap_seconds_at(const Mjd& utc) {
  // Unlike the rest of ERFA, eraDat() has global state: it sets up its table on the first call.
  static std::mutex table_mutex;
  const std::lock_guard lock(table_mutex);
  int year = 0;
  int month = 0;
  int day = 0;
  double unused = 0.0;
  LeapSeconds leap;
  leap.are_known =
      eraJd2cal(ERFA_DJM0, static_cast<double>(utc.day), &year, &month, &day, &unused) == 0 &&
      eraDat(year, month, day, utc.fraction, &leap.tai_minus_utc_s) == 0;
  return leap;
}

/// Julian Dates go to ERFA in two parts: this, and the fraction of the day.
double midnight_jd(const Mjd& mjd) {
  return ERFA_DJM0 + static_cast<double>(mjd.day);
}

/// The site's geocentric position in the celestial frame. Polar motion, about 10 m, is ignored.
std::array<double, 3> celestial_position_m(SitePosition_m site, const Mjd& tt, const Mjd& ut1) {
  double to_terrestrial[3][3];
  eraC2t00b(midnight_jd(tt), tt.fraction, midnight_jd(ut1), ut1.fraction, 0.0, 0.0, to_terrestrial);
  std::array<double, 3> position_m{};
  eraTrxp(to_terrestrial, site.data(), position_m.data());
  return position_m;
}

double tdb_minus_tt_s(const SitePosition_m& site, const Mjd& tt, const Mjd& ut1) {
  const auto [x_m, y_m, z_m] = site;
  return eraDtdb(midnight_jd(tt), tt.fraction, ut1.fraction, std::atan2(y_m, x_m),
                 std::hypot(x_m, y_m) / 1e3, z_m / 1e3);
}

/// From TT at the site to TDB at the barycentre: the Einstein, Roemer and Shapiro delays.
double delay_s(const Observation& observation, const SitePosition_m& site, const Mjd& tt,
               const Mjd& ut1) {
  const double einstein_s = tdb_minus_tt_s(site, tt, ut1);
  const Mjd tdb = tt.plus_seconds(einstein_s);
  double earth_from_sun[2][3];  // Positions (AU), then velocities.
  double earth_from_barycentre[2][3];
  eraEpv00(midnight_jd(tdb), tdb.fraction, earth_from_sun, earth_from_barycentre);

  std::array<double, 3> site_m = celestial_position_m(site, tt, ut1);
  double from_sun_au[3];
  double from_barycentre_au[3];
  eraPpsp(earth_from_sun[0], 1.0 / ERFA_DAU, site_m.data(), from_sun_au);
  eraPpsp(earth_from_barycentre[0], 1.0 / ERFA_DAU, site_m.data(), from_barycentre_au);
  double to_source[3];
  eraS2c(observation.ra_deg * ERFA_DD2R, observation.dec_deg * ERFA_DD2R, to_source);

  const double roemer_s = ERFA_AULT * eraPdp(from_barycentre_au, to_source);
  // The logarithm has a pole behind the Sun's centre. No ray passes nearer than its limb.
  constexpr double kAtLimb_au = 1e-5;
  const double shapiro_s =
      ERFA_SRS * ERFA_AULT *
      std::log(std::fmax(eraPm(from_sun_au) + eraPdp(from_sun_au, to_source), kAtLimb_au));
  return einstein_s + roemer_s + shapiro_s;
}

void check_times(const Mjd& start, double duration_s) {
  const double days = duration_s / kSecondsPerDay;
  if (!(days <= kMaxDays)) {
    throw InputError(fmt::format("the data last {:.6g} days, and at most {} can be barycentred",
                                 days, kMaxDays));
  }
  if (!(start.days() >= kFirstMjd && start.days() + days <= kEndMjd)) {
    throw InputError(fmt::format(
        "the data start at MJD {:.10g}, and only the years 1960 to 2099 can be barycentred",
        start.days()));
  }
}

}  // namespace

BarycentricTrack track_barycentre(const Observation& observation, const SitePosition_m& site,
                                  double duration_s) {
  const Mjd& utc = observation.start;
  check_times(utc, duration_s);
  // Times are counted from the start in TT, so a leap second during the data changes nothing.
  const Mjd tt = utc.plus_seconds(leap_seconds_at(utc).tai_minus_utc_s + ERFA_TTMTAI);

  // This reaches past the data as far as PRESTO's grid does, so that the mean velocities agree.
  const Index points = static_cast<Index>(1.1 * duration_s / kStep_s + 5.5) + 1;
  std::vector<double> delays_s;  // [point + kVelocitySteps]
  for (Index point = -kVelocitySteps; point < points + kVelocitySteps; ++point) {
    const double time_s = static_cast<double>(point) * kStep_s;
    // UTC is used for UT1, which misplaces the site by up to 400 m.
    delays_s.push_back(
        delay_s(observation, site, tt.plus_seconds(time_s), utc.plus_seconds(time_s)));
  }

  const double first_delay_s = delays_s[kVelocitySteps];
  BarycentricTrack track{tt.plus_seconds(first_delay_s), kStep_s, {}, 0.0, site};
  for (Index point = 0; point < points; ++point) {
    track.drift_s.push_back(delays_s[point + kVelocitySteps] - first_delay_s);
    track.velocity -= delays_s[point + 2 * kVelocitySteps] - delays_s[point];
  }
  track.velocity /= static_cast<double>(points * 2 * kVelocitySteps) * kStep_s;
  return track;
}

bool leap_seconds_are_known(const Mjd& utc) {
  return leap_seconds_at(utc).are_known;
}

}  // namespace stretto
