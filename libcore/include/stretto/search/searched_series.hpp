#pragma once

#include <optional>
#include <string>

#include "stretto/base/observation.hpp"
#include "stretto/timing/phase_model.hpp"

namespace stretto {

/// A time series that was searched, whether or not anything was found in it.
struct SearchedSeries {
  double dm = 0.0;
  Stretch stretch;
  /// The delay between the ends of the band for each unit of DM; 0 if there is no radio band.
  double sweep_s_per_dm = 0.0;
  double sample_time_s = 0.0;  ///< 0 if it is not known.
  std::string file = {};  ///< The file that lists its candidates, such as beam_DM12.50_ACCEL_200.
  std::string source = {};
  std::optional<SkyPosition> position = {};
  Index candidates = 0;  ///< How many were found. CandidateList::add() sets it.
};

/// Describes a series that starts at the start of the observation. Its `file` is left empty.
inline SearchedSeries searched_series(const Observation& observation, double dm, double duration_s,
                                      double sweep_s_per_dm) {
  return {.dm = dm,
          .stretch = {0.0, duration_s, observation.start, observation.barycentric},
          .sweep_s_per_dm = sweep_s_per_dm,
          .source = observation.source,
          .position = SkyPosition{observation.ra_deg, observation.dec_deg}};
}

}  // namespace stretto
