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

/// Finds the pulsar that agrees in position, DM and period. Of several, it picks the simplest ratio
/// of periods, and then the nearest period. A position of 0, 0 counts as unknown.
/// docs/candidates.md has the rules.
std::optional<KnownMatch> identify(const KnownPulsars& known, const Candidate& candidate,
                                   const std::optional<SkyPosition>& beam);

/// Sets `known` in each candidate that the list has kept.
void label_known(const KnownPulsars& known, CandidateList& list);

}  // namespace stretto
