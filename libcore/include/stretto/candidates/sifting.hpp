// Merges the candidates of many DMs into one list and rejects the false ones, by PRESTO's rules.
// docs/candidates.md states them.
#pragma once

#include <vector>

#include "stretto/search/false_alarms.hpp"

namespace stretto {

struct CandidateList;

/// The values within `half_width` of `centre`.
struct Birdie {
  double centre = 0.0;
  double half_width = 0.0;
};

struct SiftSettings : SiftCuts {
  std::vector<Birdie> birdies_hz;
  std::vector<Birdie> birdies_ms;

  /// A candidate's best search_sigma must reach this. Unlike min_sigma, it is corrected for trials.
  double min_search_sigma = 0.0;

  /// A signal that is strongest at or below this DM is interference...
  double low_dm = 2.0;
  /// ...unless the search cannot tell that DM from one this much higher.
  double low_dm_reach = 25.0;
  bool keep_unresolved_dm = true;

  bool remove_harmonics = true;

  /// Throws UsageError if the settings contradict each other.
  void validate() const;
};

/// Gives each candidate of the list a verdict, and ranks those that are kept. It can be called
/// again, after folding or with other settings. The order of the searches matters only between
/// exact copies of a candidate, and their durations may differ. It takes O(n log n) time.
///
/// With keep_unresolved_dm, the DM of a candidate's fold overrules the search's. The candidate
/// passes the low-DM tests if that DM is 3 sigma above low_dm, or is above low_dm and 5 sigma from
/// 0. Otherwise, a DM 3 sigma below low_dm + low_dm_reach makes it near_dm_zero at best.
void sift(CandidateList& list, const SiftSettings& settings);

}  // namespace stretto
