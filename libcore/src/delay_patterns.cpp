#include "stretto/delay_patterns.hpp"

#include <algorithm>
#include <limits>
#include <span>
#include <string_view>
#include <unordered_map>

#include "stretto/parallel.hpp"

namespace stretto {
namespace {

struct GroupPatterns {
  std::vector<DelayPatterns::Pattern> patterns;
  std::vector<std::int32_t> offsets;
};

/// Fills in `uses` [trial], with the patterns numbered from 0 within this group.
GroupPatterns find_in_group(const DedispersionPlan& plan, Range trials, int group, int size,
                            std::span<DelayPatterns::Use> uses) {
  const int first_channel = group * size;
  const int channels = std::min(size, plan.layout().channels - first_channel);
  GroupPatterns found;
  std::vector<std::int32_t> all_offsets(trials.size() * size);  // The keys of `numbers`.
  std::unordered_map<std::string_view, std::int32_t> numbers;
  for (Index row = 0; row < trials.size(); ++row) {
    const Index trial = trials.begin + row;
    const std::span offsets = std::span(all_offsets).subspan(row * size, size);
    const int shift = plan.delay(trial, first_channel + channels - 1);
    for (int j = 0; j < channels; ++j) {
      offsets[j] = plan.delay(trial, first_channel + j) - shift;
    }
    const std::string_view key(reinterpret_cast<const char*>(offsets.data()), offsets.size_bytes());
    const auto [entry, is_new] =
        numbers.try_emplace(key, static_cast<std::int32_t>(found.patterns.size()));
    if (is_new) {
      found.patterns.push_back({group, shift, shift});
      found.offsets.insert(found.offsets.end(), offsets.begin(), offsets.end());
    }
    DelayPatterns::Pattern& pattern = found.patterns[entry->second];
    pattern.min_shift = std::min(pattern.min_shift, shift);
    pattern.max_shift = std::max(pattern.max_shift, shift);
    uses[row] = {entry->second, shift};
  }
  return found;
}

/// The work for one output sample, in additions, judged from a few groups across the band.
double estimate_work(const DedispersionPlan& plan, int size) {
  constexpr int kSampledGroups = 6;
  constexpr Index kSampledTrials = 8192;
  // A partial sum goes out to memory and comes back, which takes as long as this many additions.
  constexpr double kStoreCost = 14.0;

  const Index groups = ceil_div(plan.layout().channels, size);
  const Range trials = intersect({plan.trials() - kSampledTrials, plan.trials()}, {0, kMaxTrials});
  std::vector<DelayPatterns::Use> uses(trials.size());
  double patterns = 0.0;
  for (int i = 0; i < kSampledGroups; ++i) {
    const auto group = static_cast<int>(groups * (2 * i + 1) / (2 * Index{kSampledGroups}));
    patterns += static_cast<double>(find_in_group(plan, trials, group, size, uses).patterns.size());
  }
  const double per_group =
      patterns / kSampledGroups * (size + kStoreCost) + static_cast<double>(trials.size());
  const double width = plan.sum_type(size) == SumType::packed ? 1.0 : 2.0;
  return static_cast<double>(groups) * per_group * width;
}

}  // namespace

DelayPatterns find_delay_patterns(const DedispersionPlan& plan, Range trials, int group_channels,
                                  int threads) {
  DelayPatterns table;
  table.trials = trials;
  table.sweep = plan.sweep(trials);
  table.group_channels = group_channels;
  table.groups = static_cast<int>(ceil_div(plan.layout().channels, group_channels));
  table.uses.resize(table.groups * trials.size());
  const auto uses_of = [&](Index group) {
    return std::span(table.uses).subspan(group * trials.size(), trials.size());
  };

  std::vector<GroupPatterns> found(table.groups);
  parallel_for(table.groups, threads, [&](Index group) {
    found[group] =
        find_in_group(plan, trials, static_cast<int>(group), group_channels, uses_of(group));
  });

  table.first_pattern.push_back(0);
  for (int group = 0; group < table.groups; ++group) {
    for (DelayPatterns::Use& use : uses_of(group)) {
      use.pattern += table.first_pattern.back();
    }
    const GroupPatterns& own = found[group];
    table.patterns.insert(table.patterns.end(), own.patterns.begin(), own.patterns.end());
    table.offsets.insert(table.offsets.end(), own.offsets.begin(), own.offsets.end());
    table.first_pattern.push_back(static_cast<std::int32_t>(table.patterns.size()));
  }
  return table;
}

int cheapest_group_channels(const DedispersionPlan& plan) {
  int best = 1;
  double least_work = std::numeric_limits<double>::infinity();
  for (const int size : {1, 2, 4, 6, 8, 12, 16, 32, 64}) {
    if (const double work = estimate_work(plan, size); work < least_work) {
      least_work = work;
      best = size;
    }
  }
  return best;
}

}  // namespace stretto
