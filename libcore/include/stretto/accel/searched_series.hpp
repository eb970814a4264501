#pragma once

#include <optional>
#include <vector>

#include "stretto/accel/candidate.hpp"
#include "stretto/base/observation.hpp"

namespace stretto {

/// What the search of one time series found, with what it takes to set it beside other DMs.
struct SearchedSeries {
  double dm = 0.0;
  double duration_s = 0.0;
  /// The delay between the ends of the band for each unit of DM; 0 if there is no radio band.
  double sweep_s_per_dm = 0.0;
  std::vector<Candidate> candidates;  ///< Refined, from the highest sigma down.
  std::optional<SkyPosition> position = {};
  std::optional<bool> barycentric = {};
};

}  // namespace stretto
