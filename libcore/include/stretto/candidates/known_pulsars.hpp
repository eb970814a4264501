// Recognises the candidates that are known pulsars, or their harmonics.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "stretto/candidates/candidate_list.hpp"
#include "stretto/timing/catalogue_pulsar.hpp"

namespace stretto {

struct KnownPulsars {
  std::vector<CataloguePulsar> pulsars;  ///< A property that a pulsar lacks is not tested.
  double radius_deg = 1.0;
  /// The tolerance as a fraction of the period. The default allows for an orbital speed of 150 km/s
  /// plus the Earth's. It is widened for a pulsar whose orbit is known to be faster.
  double period_tolerance = 6e-4;
};

/// What a match looks at in a candidate.
struct PeriodicSignal {
  double freq_hz = 0.0;
  double relative_error = 0.0;  ///< A bound on that of the frequency.
  double dm = 0.0;
  double turns_per_dm = 0.0;  ///< How far a DM error of 1 smears its highest harmonic.
  std::optional<double> mjd = {};
};

/// The simplest ratio of frequencies at which a signal matches one pulsar, wherever that lies.
std::optional<KnownMatch> match_pulsar(const CataloguePulsar& pulsar, const PeriodicSignal& signal,
                                       double period_tolerance);

/// Finds the pulsar that agrees in position, DM and period. Of several, it picks the simplest ratio
/// of periods, and then the nearest period. A position of 0, 0 counts as unknown.
/// docs/candidates.md has the rules.
std::optional<KnownMatch> identify(const KnownPulsars& known, const Candidate& candidate,
                                   const std::optional<SkyPosition>& beam);

/// Sets `known` in each candidate that the list has kept.
void label_known(const KnownPulsars& known, CandidateList& list);

}  // namespace stretto
