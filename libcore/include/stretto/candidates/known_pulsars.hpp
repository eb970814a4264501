// Recognises the candidates that are known pulsars, or their harmonics.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "stretto/candidates/candidate_list.hpp"

namespace stretto {

/// What is not known of a pulsar is not tested.
struct KnownPulsar {
  std::string name;
  double period_s = 0.0;
  std::optional<double> dm = {};
  std::optional<SkyPosition> position = {};
};

struct KnownPulsars {
  std::vector<KnownPulsar> pulsars;
  double radius_deg = 1.0;
  /// A fraction of the period. This much allows for an orbital speed of 150 km/s, with the Earth's.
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
