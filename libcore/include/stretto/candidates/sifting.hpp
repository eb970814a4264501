// Merges the candidates of many DMs into one list of sources, and rejects the false ones.
// docs/candidates.md states the rules.
#pragma once

#include <vector>

#include "stretto/search/false_alarms.hpp"

namespace stretto {

struct Candidate;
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

  /// Follow PRESTO in everything: reject all that is strongest at a low DM, and remove harmonics by
  /// a list of simple ratios.
  bool is_strict = false;

  bool remove_harmonics = true;

  /// Throws UsageError if the settings contradict each other.
  void validate() const;
};

/// Gives each candidate of the list a verdict, and ranks those that are kept. It can be called
/// again, after folding or with other settings. The order of the searches matters only between
/// exact copies of a candidate, and their durations may differ. It takes O(n log n) time.
///
/// A candidate that has the evidence of a fold is judged by that, and not by the low-DM tests. Such
/// candidates come first: the dispersed and then the undecided, each by falling S/N.
void sift(CandidateList& list, const SiftSettings& settings);

/// A total order on the candidates of one list, by how strong their searches found them.
bool is_stronger(const Candidate* a, const Candidate* b);

}  // namespace stretto
