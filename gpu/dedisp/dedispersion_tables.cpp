#include "dedisp/dedispersion_tables.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <optional>
#include <utility>

namespace stretto::gpu {
namespace {

/// Runs start and end on 32-byte sectors of device memory.
constexpr int kSectorWords = 8;
constexpr std::array kTileShapes = {8, 4, 1};  // Trials for each warp.

int header_words(int trials_per_warp) {
  return TrialSteps::header_entries(trials_per_warp) / 2;
}

/// Whether `shape` trials per warp is within `most`, and a narrower tile would not hold all trials.
bool suits(int shape, int most, Index trials) {
  return shape == 1 || (shape <= most && trials > kTrialWarps * (shape == 8 ? 4 : 1));
}

/// What one group loads into shared memory for a tile of trials. Offsets count from its first run.
struct GroupLoad {
  std::vector<SharedRun> runs;
  std::vector<int> offsets;  // [trial]
  int words = 0;
};

/// Pairs of (first word that a trial reads, trial).
using Wanted = std::array<std::pair<Index, Index>, kMaxStepRuns>;

/// Fills `wanted` in ascending order. When DMs ascend, so do each pattern's shifts, and a counting
/// sort by pattern is enough. Otherwise a full sort follows.
void list_wanted(const DelayPatterns& patterns, const PatternLayout& layout, int group, Range rows,
                 Wanted& wanted) {
  const auto uses = std::span(&patterns.use(group, rows.begin), rows.size());
  const auto [lowest, highest] = std::ranges::minmax(uses, {}, &DelayPatterns::Use::pattern);
  std::vector<int> offsets(highest.pattern - lowest.pattern + 2);
  for (const DelayPatterns::Use& use : uses) {
    ++offsets[use.pattern - lowest.pattern + 1];
  }
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  for (Index trial = 0; trial < rows.size(); ++trial) {
    const auto [pattern, shift] = uses[trial];
    const PatternRow& row = layout.rows[pattern];
    wanted[offsets[pattern - lowest.pattern]++] = {
        4 * Index{row.start_quad} + shift - row.min_shift, trial};
  }
  if (const auto listed = std::span(wanted).first(rows.size()); !std::ranges::is_sorted(listed)) {
    std::ranges::sort(listed);
  }
}

/// Trials that read overlapping words of one pattern share a run.
void plan_group_load(const DelayPatterns& patterns, const PatternLayout& layout, int group,
                     Range rows, GroupLoad& load) {
  Wanted wanted;
  list_wanted(patterns, layout, group, rows, wanted);

  load.runs.clear();
  load.offsets.resize(rows.size());
  load.words = 0;
  Index run_end = -1;
  for (const auto& [first, trial] : std::span(wanted).first(rows.size())) {
    if (first > run_end) {
      run_end = first / kSectorWords * kSectorWords;
      load.runs.push_back(
          {static_cast<std::uint32_t>(run_end / 4), static_cast<std::uint16_t>(load.words / 4), 0});
    }
    const Index end = round_up(first + kTileWords, kSectorWords);
    load.words += static_cast<int>(end - std::exchange(run_end, end));
    load.runs.back().length = static_cast<std::uint16_t>(load.words / 4 - load.runs.back().target);
    load.offsets[trial] = load.words - static_cast<int>(end - first);
  }
}

/// Packs as many groups into each step as fit.
class StepPacker {
 public:
  StepPacker(int trials_per_warp, int shared_words) : shared_words_(shared_words) {
    tables_.trials_per_warp = trials_per_warp;
  }

  void start_tile() {
    tables_.first_steps.push_back(static_cast<std::int32_t>(tables_.runs.size() / kMaxStepRuns));
    groups_ = kMaxStepGroups;
  }

  /// Returns false if the group does not fit even a step of its own.
  bool add(const GroupLoad& load) {
    if (!fits(load)) {
      start_step();
    }
    if (!fits(load)) {
      return false;
    }
    const int trials_per_warp = tables_.trials_per_warp;
    const auto header = tables_.headers.end() - TrialSteps::header_entries(trials_per_warp);
    auto offset = header + TrialSteps::kHeaderPrefix + groups_ * kTrialWarps * trials_per_warp;
    for (const int own : load.offsets) {
      *offset++ = static_cast<std::uint16_t>(words_ + own);
    }
    for (SharedRun run : load.runs) {
      run.target = static_cast<std::uint16_t>(run.target + words_ / 4);
      (tables_.runs.end() - kMaxStepRuns)[runs_++] = run;
    }
    words_ += load.words;
    *header = static_cast<std::uint16_t>(++groups_);
    return true;
  }

  StepTables finish() && {
    start_tile();
    return std::move(tables_);
  }

 private:
  bool fits(const GroupLoad& load) const {
    return groups_ < kMaxStepGroups && runs_ + std::ssize(load.runs) <= kMaxStepRuns &&
           words_ + load.words <= shared_words_;
  }

  /// Padding trials keep offset 0. They sum the header's own words, and their results are dropped.
  void start_step() {
    tables_.runs.resize(tables_.runs.size() + kMaxStepRuns);
    tables_.headers.resize(tables_.headers.size() +
                           TrialSteps::header_entries(tables_.trials_per_warp));
    groups_ = 0;
    runs_ = 0;
    words_ = static_cast<int>(round_up(header_words(tables_.trials_per_warp), kSectorWords));
  }

  StepTables tables_;
  int shared_words_;
  int groups_ = 0;
  int runs_ = 0;
  int words_ = 0;
};

std::optional<StepTables> try_shape(const DelayPatterns& patterns, const PatternLayout& layout,
                                    int trials_per_warp, int shared_words) {
  const Index tile = kTrialWarps * trials_per_warp;
  StepPacker packer(trials_per_warp, shared_words);
  GroupLoad load;
  for (Index first = 0; first < patterns.trials.size(); first += tile) {
    packer.start_tile();
    for (int group = 0; group < patterns.groups; ++group) {
      plan_group_load(patterns, layout, group,
                      intersect({first, first + tile}, {0, patterns.trials.size()}), load);
      if (!packer.add(load)) {
        return std::nullopt;
      }
    }
  }
  return std::move(packer).finish();
}

}  // namespace

PatternLayout lay_out_patterns(const DelayPatterns& patterns, int span) {
  PatternLayout layout;
  layout.rows.reserve(patterns.patterns.size());
  for (const DelayPatterns::Pattern& pattern : patterns.patterns) {
    const auto extra =
        static_cast<int>(round_up(pattern.max_shift - pattern.min_shift, kSectorWords));
    layout.rows.push_back({static_cast<std::uint32_t>(layout.words / 4),
                           pattern.group * patterns.group_channels, pattern.min_shift, extra});
    layout.words += round_up(span + extra, 32);
    layout.max_extra_words = std::max(layout.max_extra_words, extra);
  }
  return layout;
}

StepTables plan_steps(const DelayPatterns& patterns, const PatternLayout& layout,
                      int trials_per_warp, int shared_words) {
  std::optional<StepTables> tables;
  for (const int shape : kTileShapes) {
    if (!tables && suits(shape, trials_per_warp, patterns.trials.size())) {
      tables = try_shape(patterns, layout, shape, shared_words);
    }
  }
  require(tables.has_value(), "shared memory must hold one run for each warp");
  return *std::move(tables);
}

Index step_tables_bytes(const DelayPatterns& patterns, int trials_per_warp, int shared_words) {
  Index bytes = 0;
  for (const int shape : kTileShapes) {
    if (suits(shape, trials_per_warp, patterns.trials.size())) {
      // At worst, every trial has a run of its own.
      const Index tile = std::min<Index>(kTrialWarps * shape, patterns.trials.size());
      const Index free_words = shared_words - round_up(header_words(shape), kSectorWords);
      const Index step_groups = std::clamp<Index>(
          std::min(free_words / (kTileWords + kSectorWords), Index{kMaxStepRuns}) / tile, 1,
          kMaxStepGroups);
      const Index step_bytes = kMaxStepRuns * kBytes<SharedRun> + 4 * Index{header_words(shape)};
      const Index tiles = ceil_div(patterns.trials.size(), tile);
      bytes = std::max(bytes, tiles * ceil_div(patterns.groups, step_groups) * step_bytes +
                                  (tiles + 1) * kBytes<std::int32_t>);
    }
  }
  return bytes;
}

}  // namespace stretto::gpu
