// The plan for searching one observation, or beam: its trial DMs, and the searches run on each.
#pragma once

#include <memory>
#include <vector>

#include "stretto/search/search.hpp"

namespace stretto {

/// Trials are numbered through all the ranges, in order.
struct BeamPlan {
  /// Sorted by rising DM. Each range has its own downsampling, and series of an even length.
  std::vector<DedispersionPlan> ranges;
  /// No two searches have the same method name.
  std::vector<std::shared_ptr<const Search>> searches;

  Index trials() const { return trials_of(std::ssize(ranges) - 1).end; }
  Range trials_of(Index range) const;
  Index range_of(Index trial) const;
  double dm(Index trial) const;

  /// The searches that are a `Kind`, such as PeriodicSearch.
  template <class Kind>
  std::vector<const Kind*> searches_of() const {
    std::vector<const Kind*> found;
    for (const auto& search : searches) {
      if (const auto* one = dynamic_cast<const Kind*>(search.get())) {
        found.push_back(one);
      }
    }
    return found;
  }

  /// Estimates the time to dedisperse one trial of a range and run every search on it, excluding
  /// the reading of raw data. Throws InputError if some search has nothing to search there.
  double trial_time_s(Index range, const ProcessorSpeed& speed) const;
};

/// Splits the trials into `shards` consecutive parts with about equally many samples, and returns
/// number `shard`, from 0. Some are empty if there are more shards than trials.
Range shard_trials(const BeamPlan& plan, Index shard, Index shards);

}  // namespace stretto
