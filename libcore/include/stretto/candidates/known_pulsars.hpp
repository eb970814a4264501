// Recognises the candidates that are known pulsars, or their harmonics.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "stretto/candidates/candidate_list.hpp"
#include "stretto/timing/catalogue_pulsar.hpp"

namespace stretto {

struct KnownPulsars {
  std::vector<CataloguePulsar> pulsars;  ///< What is not known of one is not tested.
  double radius_deg = 1.0;
  /// A fraction of the period. This much allows for an orbital speed of 150 km/s, with the Earth's.
  /// A pulsar whose orbit is known to be faster gets what that needs.
  double period_tolerance = 6e-4;
};

/// Of the pulsars that agree in position, DM and period, the one with the simplest ratio, and then
/// the nearest in period. A position of 0, 0 is taken as never set. docs/candidates.md has the
/// rules.
std::optional<KnownMatch> identify(const KnownPulsars& known, const Candidate& candidate,
                                   const std::optional<SkyPosition>& beam);

/// Sets `known` in each candidate that the list has kept.
void label_known(const KnownPulsars& known, CandidateList& list);

}  // namespace stretto
