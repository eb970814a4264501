// Exact dedispersion with a fraction of the additions.
#pragma once

#include <cstdint>
#include <vector>

#include "stretto/dedisp/dedispersion_plan.hpp"

namespace stretto {

/// Over many trials, a group of neighbouring channels has few distinct patterns of relative delay:
/// about 20 for 8 channels and 1000 trials. Each pattern is summed once,
///
///     partial[p][t] = sum over j of x[group(p) * group_channels + j][t + offsets[p][j]]
///
/// and a trial then needs one addition for each group instead of one for each channel:
///
///     series[trial][t] = sum over g of partial[use(g, trial).pattern][t + use(g, trial).shift]
///
/// Here g numbers the groups that a trial adds, and group(p) numbers those of the whole band. The
/// two are the same unless the plan keeps its sub-bands.
struct DelayPatterns {
  struct Pattern {
    std::int32_t group;
    std::int32_t min_shift;  ///< Among the trials that use it.
    std::int32_t max_shift;
  };
  struct Use {
    std::int32_t pattern;
    std::int32_t shift;
  };

  Range trials;                   ///< Numbered as in the plan.
  int sweep = 0;                  ///< The longest delay, shift and offset together.
  int group_channels = 0;         ///< The last group may have fewer; its spare offsets are 0.
  int groups = 0;                 ///< The number that each trial adds.
  std::vector<Pattern> patterns;  ///< By group, then by first use.
  std::vector<std::int32_t> first_pattern;  ///< [groups + 1]
  std::vector<std::int32_t> offsets;        ///< [pattern][group_channels], never negative.
  std::vector<Use> uses;                    ///< [group][trial - trials.begin]

  const Use& use(int group, Index row) const { return uses[group * trials.size() + row]; }
};

/// If the plan keeps its sub-bands, `group_channels` must divide the channels of a sub-band.
DelayPatterns find_delay_patterns(const DedispersionPlan& plan, Range trials, int group_channels,
                                  int threads);

/// The group size at which the plan's trials, taken together, need least work.
int cheapest_group_channels(const DedispersionPlan& plan);

}  // namespace stretto
