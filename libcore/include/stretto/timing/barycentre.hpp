// When a signal that a telescope records would have reached the solar system's barycentre.
#pragma once

#include <vector>

#include "stretto/base/observation.hpp"

namespace stretto {

/// Maps a stretch of time at a telescope to the barycentre, in TDB and at infinite frequency.
struct BarycentricTrack {
  Mjd start;  ///< When the signal in the first sample arrives.
  double step_s = 0.0;
  /// The signal recorded i * step_s after the first arrives i * step_s + drift_s[i] after it.
  /// Between those times the drift is linear.
  std::vector<double> drift_s;
  /// The site's mean velocity along the line of sight, over c. It is positive away from the source.
  double velocity = 0.0;
  SitePosition_m site = {};
};

/// The track of `duration_s` from an observation's start, which is UTC in days of 86400 s. Throws
/// InputError if those times lie outside the years 1960 to 2099, or last over 100 days.
BarycentricTrack track_barycentre(const Observation& observation, const SitePosition_m& site,
                                  double duration_s);

/// False for a date so long after ERFA's release that a leap second may be missing from its table.
bool leap_seconds_are_known(const Mjd& utc);

}  // namespace stretto
