// The science of searching one observation, or beam: every trial DM, and the searches of each.
#pragma once

#include <memory>
#include <vector>

#include "stretto/search/search.hpp"

namespace stretto {

/// Trials are numbered through all the ranges, in order.
struct BeamPlan {
  /// By rising DM. Each has its own downsampling, and series of an even length.
  std::vector<DedispersionPlan> ranges;
  /// Their methods have different names.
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

  /// The rough time to dedisperse one trial of a range and run every search on it, without reading
  /// the raw data. Throws InputError if some search has nothing to search there.
  double trial_time_s(Index range, const ProcessorSpeed& speed) const;
};

/// Cuts the trials into `shards` stretches of about equally many samples, and returns number
/// `shard`, from 0. Some are empty if there are more shards than trials.
Range shard_trials(const BeamPlan& plan, Index shard, Index shards);

}  // namespace stretto
