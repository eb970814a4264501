// Merges the candidates of many DMs into one list and rejects the false ones, by PRESTO's rules.
// docs/candidates.md states them.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "stretto/accel/false_alarms.hpp"
#include "stretto/accel/searched_series.hpp"

namespace stretto {

/// The values within `half_width` of `centre`.
struct Birdie {
  double centre = 0.0;
  double half_width = 0.0;
};

struct SiftSettings : SiftCuts {
  std::vector<Birdie> birdies_hz;
  std::vector<Birdie> birdies_ms;

  /// The least sigma that the search gave any hit. Unlike min_sigma, it allows for the trials.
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

/// The first test that a candidate failed, in the order in which they are made.
enum class Verdict {
  kept,
  long_period,
  short_period,
  known_birdie,
  low_sigma,
  weak_harmonics,
  rogue_harmonic,  ///< One high harmonic has most of the power.
  duplicate,       ///< It is a hit of a stronger candidate.
  noise,
  few_dms,
  low_dm,
  dm_gaps,
  harmonic,
};

/// One candidate of one series. Its strength comes from the refined powers of its harmonics.
struct SiftedCandidate {
  Index series = 0;
  Index rank = 0;  ///< Its place among the candidates of that series, from 0.
  double dm = 0.0;
  double frequency_hz = 0.0;
  double power = 0.0;  ///< Summed over harmonics.
  double sigma = 0.0;  ///< Of that power, in a single trial.
  double snr = 0.0;
  /// The highest sigma that the search gave any of its hits; 0 if it fell before the DM tests.
  double best_search_sigma = 0.0;

  Verdict verdict = Verdict::kept;
  /// It passed the low-DM test only because the search cannot resolve its DM.
  bool dm_unresolved = false;
  /// It may be at a low DM, and cannot be far from one. It is kept, after all others.
  bool near_dm_zero = false;
  /// For a duplicate or a harmonic: the stronger candidate, in SiftResult::all.
  std::optional<Index> stronger;
  /// Its part of SiftResult::hits, which includes itself. Empty if it fell before the DM tests.
  Range hits;
};

struct SiftResult {
  std::vector<SiftedCandidate> all;  ///< Every candidate, in the order given.
  /// Places in `all`, from the highest sigma down, but with those near_dm_zero last.
  std::vector<Index> kept;
  std::vector<Index> hits;        ///< Places in `all`; those of one candidate by rising DM.
  std::vector<double> trial_dms;  ///< Distinct, and rising.

  std::span<const Index> hits_of(const SiftedCandidate& candidate) const {
    return std::span(hits).subspan(candidate.hits.begin, candidate.hits.size());
  }
};

/// A candidate's DM from a better measurement than the search's, such as a fold.
struct MeasuredDm {
  Index place = 0;  ///< In SiftResult::all, which has one order in every sifting of some searches.
  double dm = 0.0;
  double error = 0.0;
};

/// `searches` has an entry for every DM that was searched, with or without candidates, since the DM
/// tests count them. Their order matters only between exact copies of a candidate, and their
/// durations may differ. The time taken grows as n log n.
///
/// With keep_unresolved_dm, a `measured` DM overrules the search's. If it is above low_dm by three
/// errors, or above it and five errors from 0, the candidate passes the low-DM tests. Otherwise, if
/// it is three errors below low_dm + low_dm_reach, the candidate is near_dm_zero at best.
SiftResult sift(std::span<const SearchedSeries> searches, const SiftSettings& settings,
                std::span<const MeasuredDm> measured = {});

}  // namespace stretto
