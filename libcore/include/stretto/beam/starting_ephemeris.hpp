// The ephemeris with which to begin following up a candidate.
#pragma once

#include "stretto/search/candidate.hpp"
#include "stretto/timing/ephemeris.hpp"

namespace stretto {

/// How the times of a candidate's series relate to the barycentre's.
struct SeriesClock {
  /// The radio frequency at which they hold, or 0 if the series was dated at infinite frequency.
  double radio_mhz = 0.0;
  /// For a topocentric series, from its first sample on. Without it, the times are left alone.
  const BarycentricTrack* track = nullptr;
};

/// Its epoch is the middle of the candidate's stretch, which must be dated.
Ephemeris starting_ephemeris(const Candidate& candidate, const SkyPosition& position,
                             const SeriesClock& clock);

}  // namespace stretto
