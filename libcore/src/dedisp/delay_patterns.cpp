#include "stretto/dedisp/delay_patterns.hpp"

#include <algorithm>
#include <limits>
#include <span>
#include <string_view>
#include <unordered_map>

#include "stretto/base/error.hpp"
#include "stretto/base/parallel.hpp"

namespace stretto {
namespace {

struct GroupPatterns {
  std::vector<DelayPatterns::Pattern> patterns;
  std::vector<std::int32_t> offsets;
};

/// Fills in `uses` [trial], with the patterns numbered from 0 within this group.
GroupPatterns find_in_group(const DedispersionPlan& plan, Range trials, int group, int size,
                            std::span<DelayPatterns::Use> uses) {
  const int channels = std::min(size, plan.summed_channels() - group * size);
  GroupPatterns found;
  // The keys of `numbers`: for each trial, its offsets and then its group in the band.
  std::vector<std::int32_t> keys(trials.size() * (size + 1));
  std::unordered_map<std::string_view, std::int32_t> numbers;
  for (Index row = 0; row < trials.size(); ++row) {
    const Index trial = trials.begin + row;
    const int first_channel = static_cast<int>(plan.channels_of(trial).begin) + group * size;
    const std::span key = std::span(keys).subspan(row * (size + 1), size + 1);
    const std::span offsets = key.first(channels);
    for (int j = 0; j < channels; ++j) {
      offsets[j] = plan.delay(trial, first_channel + j);
    }
    const int shift = std::ranges::min(offsets);
    for (std::int32_t& offset : offsets) {
      offset -= shift;
    }
    key.back() = first_channel / size;
    const auto [entry, is_new] =
        numbers.try_emplace({reinterpret_cast<const char*>(key.data()), key.size_bytes()},
                            static_cast<std::int32_t>(found.patterns.size()));
    if (is_new) {
      found.patterns.push_back({key.back(), shift, shift});
      found.offsets.insert(found.offsets.end(), key.begin(), key.end() - 1);
    }
    DelayPatterns::Pattern& pattern = found.patterns[entry->second];
    pattern.min_shift = std::min(pattern.min_shift, shift);
    pattern.max_shift = std::max(pattern.max_shift, shift);
    uses[row] = {entry->second, shift};
  }
  return found;
}

/// Estimates the additions per output sample, from a few groups across the band.
double estimate_work(const DedispersionPlan& plan, int size) {
  constexpr int kSampledGroups = 6;
  constexpr Index kSampledTrials = 8192;
  // Storing a partial sum and loading it again takes as long as this many additions.
  constexpr double kStoreCost = 14.0;

  const Index groups = ceil_div(plan.summed_channels(), size);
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

/// The sizes worth trying. A group that lies within a sub-band has one pattern for all trials.
std::vector<int> group_sizes(const DedispersionPlan& plan) {
  const int width = plan.subbands() > 0 ? plan.layout().channels / plan.subbands() : 1;
  if (width == 1 && plan.summed_channels() == plan.layout().channels) {
    return {1, 2, 4, 6, 8, 12, 16, 32, 64};
  }
  constexpr int kLargest = 64;
  std::vector<int> sizes;
  for (int size = 1; size <= kLargest; ++size) {
    if (width % size == 0 || (size % width == 0 && plan.summed_channels() % size == 0)) {
      sizes.push_back(size);
    }
  }
  return sizes;
}

}  // namespace

DelayPatterns find_delay_patterns(const DedispersionPlan& plan, Range trials, int group_channels,
                                  int threads) {
  require(plan.summed_channels() == plan.layout().channels ||
              plan.summed_channels() % group_channels == 0,
          "a group cannot reach out of its trial's sub-band");
  DelayPatterns table;
  table.trials = trials;
  table.sweep = plan.sweep(trials);
  table.group_channels = group_channels;
  table.groups = static_cast<int>(ceil_div(plan.summed_channels(), group_channels));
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
  for (const int size : group_sizes(plan)) {
    if (const double work = estimate_work(plan, size); work < least_work) {
      least_work = work;
      best = size;
    }
  }
  return best;
}

}  // namespace stretto
