#pragma once

#include <functional>
#include <map>
#include <span>
#include <vector>

#include "stretto/candidates/sifting.hpp"
#include "stretto/search/candidate.hpp"
#include "stretto/search/searched_series.hpp"

namespace stretto {

/// The periodic candidates of all the searches of one observation.
struct CandidateList {
  /// Adds a series and its candidates, which take their file, DM, epoch and frame from it. A series
  /// without candidates must be added too, because it counts in the tests across DMs.
  void add(SearchedSeries series, std::vector<Candidate> found = {});

  /// The candidates that sift() kept, best first.
  std::vector<std::reference_wrapper<const Candidate>> kept() const;
  /// The signals that stood above the noise but are harmonics, interference or unconfirmed,
  /// strongest first.
  std::vector<std::reference_wrapper<const Candidate>> set_aside() const;
  std::map<Verdict, Index> rejection_counts() const;
  /// The distinct DMs of the searches, ascending.
  std::vector<double> trial_dms() const;

  std::vector<SearchedSeries> searches;
  std::vector<Candidate> all;  ///< In the order in which they were added.

  // Set by sift().
  SiftSettings settings;
  std::vector<Index> ranking;  ///< The indices in `all` of kept().
};

/// Throws InputError, naming two of their files, unless the searches can all be of one observation.
/// They must agree in the source's name and position, where those are known, and leave no gap of
/// more than 12 hours. Segments of an observation and repeated searches are accepted.
void check_one_observation(std::span<const SearchedSeries> searches);

}  // namespace stretto
