// What was observed, where and when.
#pragma once

#include <array>
#include <cmath>
#include <numbers>
#include <optional>
#include <string>

#include "stretto/base/types.hpp"

namespace stretto {

inline constexpr double kSecondsPerDay = 86400.0;
inline constexpr double kDaysPerYear = 365.25;
inline constexpr double kYear_s = kDaysPerYear * kSecondsPerDay;
inline constexpr double kRadiansPerDegree = std::numbers::pi / 180.0;
inline constexpr double kSpeedOfLight_m_s = 299792458.0;

/// A Modified Julian Date. One double would resolve only 0.6 microseconds.
struct Mjd {
  Index day = 0;
  double fraction = 0.0;  ///< In [0, 1).

  static Mjd from_days(double days) { return Mjd{}.plus_days(days); }

  Mjd plus_days(double days) const {
    const double whole = std::floor(days);
    const double sum = fraction + (days - whole);
    const double carry = std::floor(sum);
    return {day + static_cast<Index>(whole + carry), sum - carry};
  }
  Mjd plus_seconds(double seconds) const { return plus_days(seconds / kSecondsPerDay); }

  double days() const { return static_cast<double>(day) + fraction; }
  double seconds_since(const Mjd& earlier) const {
    return (static_cast<double>(day - earlier.day) + (fraction - earlier.fraction)) *
           kSecondsPerDay;
  }
};

/// Equatorial coordinates, J2000.
struct SkyPosition {
  double ra_deg = 0.0;
  double dec_deg = 0.0;

  /// Headers hold 0, 0 for a position that was never set.
  bool is_set() const { return ra_deg != 0.0 || dec_deg != 0.0; }
};

double separation_deg(const SkyPosition& a, const SkyPosition& b);

/// A place on the Earth: X, Y and Z in the ITRF. Zeros are the geocentre.
using SitePosition_m = std::array<double, 3>;

/// Whether a position is 6350 to 6390 km from the geocentre, as the Earth's surface is.
inline bool is_on_the_ground(const SitePosition_m& site) {
  const double radius_m = std::hypot(site[0], site[1], site[2]);
  return radius_m >= 6.35e6 && radius_m <= 6.39e6;
}

/// The metadata that every product inherits from the raw data. Unknown strings are empty.
struct Observation {
  std::string telescope;
  std::string instrument;
  std::string source;
  std::string observer;
  double ra_deg = 0.0;   ///< J2000.
  double dec_deg = 0.0;  ///< J2000.
  Mjd start;             ///< Time of the first sample.
  bool barycentric = false;
  double beam_arcsec = 0.0;
  std::optional<SitePosition_m> site = {};  ///< Where the header puts the telescope.
};

}  // namespace stretto
