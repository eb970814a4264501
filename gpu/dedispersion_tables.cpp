#include "dedispersion_tables.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <optional>
#include <utility>

namespace stretto::gpu {
namespace {

/// Runs start and end on sectors of device memory.
constexpr int kSectorWords = 8;
constexpr std::array kTileShapes = {8, 4, 1};  // Trials for each warp.

int header_words(int trials_per_warp) {
  return TrialSteps::header_entries(trials_per_warp) / 2;
}

/// Whether a shape is allowed, and narrower ones would not do as well.
bool suits(int shape, int most, Index trials) {
  return shape == 1 || (shape <= most && trials > kTrialWarps * (shape == 8 ? 4 : 1));
}

/// What one group stages for a tile of trials. Places count from the start of its first run.
struct GroupStage {
  std::vector<StagedRun> runs;
  std::vector<int> places;  // [trial]
  int words = 0;
};

/// The first word that a trial reads, and the trial.
using Wanted = std::array<std::pair<Index, Index>, kMostStepRuns>;

/// In ascending order. While DMs ascend so do a pattern's shifts, and dealing the trials out by
/// pattern is all the sorting that they need.
void list_wanted(const DelayPatterns& patterns, const PatternLayout& layout, int group, Range rows,
                 Wanted& wanted) {
  const auto uses = std::span(&patterns.use(group, rows.begin), rows.size());
  const auto [lowest, highest] = std::ranges::minmax(uses, {}, &DelayPatterns::Use::pattern);
  std::vector<int> places(highest.pattern - lowest.pattern + 2);
  for (const DelayPatterns::Use& use : uses) {
    ++places[use.pattern - lowest.pattern + 1];
  }
  std::partial_sum(places.begin(), places.end(), places.begin());
  for (Index trial = 0; trial < rows.size(); ++trial) {
    const auto [pattern, shift] = uses[trial];
    const PatternRow& row = layout.rows[pattern];
    wanted[places[pattern - lowest.pattern]++] = {4 * Index{row.start_quad} + shift - row.min_shift,
                                                  trial};
  }
  if (const auto listed = std::span(wanted).first(rows.size()); !std::ranges::is_sorted(listed)) {
    std::ranges::sort(listed);
  }
}

/// Trials that read overlapping words of one pattern share a run.
void stage_group(const DelayPatterns& patterns, const PatternLayout& layout, int group, Range rows,
                 GroupStage& stage) {
  Wanted wanted;
  list_wanted(patterns, layout, group, rows, wanted);

  stage.runs.clear();
  stage.places.resize(rows.size());
  stage.words = 0;
  Index run_end = -1;
  for (const auto& [first, trial] : std::span(wanted).first(rows.size())) {
    if (first > run_end) {
      run_end = first / kSectorWords * kSectorWords;
      stage.runs.push_back({static_cast<std::uint32_t>(run_end / 4),
                            static_cast<std::uint16_t>(stage.words / 4), 0});
    }
    const Index end = round_up(first + kTileWords, kSectorWords);
    stage.words += static_cast<int>(end - std::exchange(run_end, end));
    stage.runs.back().length =
        static_cast<std::uint16_t>(stage.words / 4 - stage.runs.back().target);
    stage.places[trial] = stage.words - static_cast<int>(end - first);
  }
}

/// Packs groups into steps, as many to each as fit.
class StepPacker {
 public:
  StepPacker(int trials_per_warp, int stage_words) : stage_words_(stage_words) {
    tables_.trials_per_warp = trials_per_warp;
  }

  void start_tile() {
    tables_.first_steps.push_back(static_cast<std::int32_t>(tables_.runs.size() / kMostStepRuns));
    groups_ = kMostStepGroups;
  }

  /// Returns false if the group does not fit even a step of its own.
  bool add(const GroupStage& stage) {
    if (!fits(stage)) {
      start_step();
    }
    if (!fits(stage)) {
      return false;
    }
    const int trials_per_warp = tables_.trials_per_warp;
    const auto header = tables_.headers.end() - TrialSteps::header_entries(trials_per_warp);
    auto place = header + TrialSteps::kHeaderPrefix + groups_ * kTrialWarps * trials_per_warp;
    for (const int own : stage.places) {
      *place++ = static_cast<std::uint16_t>(words_ + own);
    }
    for (StagedRun run : stage.runs) {
      run.target = static_cast<std::uint16_t>(run.target + words_ / 4);
      (tables_.runs.end() - kMostStepRuns)[runs_++] = run;
    }
    words_ += stage.words;
    *header = static_cast<std::uint16_t>(++groups_);
    return true;
  }

  StepTables finish() && {
    start_tile();
    return std::move(tables_);
  }

 private:
  bool fits(const GroupStage& stage) const {
    return groups_ < kMostStepGroups && runs_ + std::ssize(stage.runs) <= kMostStepRuns &&
           words_ + stage.words <= stage_words_;
  }

  /// The places of trials past the last stay 0: they add the header's own words, and are not
  /// stored.
  void start_step() {
    tables_.runs.resize(tables_.runs.size() + kMostStepRuns);
    tables_.headers.resize(tables_.headers.size() +
                           TrialSteps::header_entries(tables_.trials_per_warp));
    groups_ = 0;
    runs_ = 0;
    words_ = static_cast<int>(round_up(header_words(tables_.trials_per_warp), kSectorWords));
  }

  StepTables tables_;
  int stage_words_;
  int groups_ = 0;
  int runs_ = 0;
  int words_ = 0;
};

std::optional<StepTables> try_shape(const DelayPatterns& patterns, const PatternLayout& layout,
                                    int trials_per_warp, int stage_words) {
  const Index tile = kTrialWarps * trials_per_warp;
  StepPacker packer(trials_per_warp, stage_words);
  GroupStage stage;
  for (Index first = 0; first < patterns.trials.size(); first += tile) {
    packer.start_tile();
    for (int group = 0; group < patterns.groups; ++group) {
      stage_group(patterns, layout, group,
                  intersect({first, first + tile}, {0, patterns.trials.size()}), stage);
      if (!packer.add(stage)) {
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
    layout.most_extra_words = std::max(layout.most_extra_words, extra);
  }
  return layout;
}

StepTables plan_steps(const DelayPatterns& patterns, const PatternLayout& layout,
                      int trials_per_warp, int stage_words) {
  std::optional<StepTables> tables;
  for (const int shape : kTileShapes) {
    if (!tables && suits(shape, trials_per_warp, patterns.trials.size())) {
      tables = try_shape(patterns, layout, shape, stage_words);
    }
  }
  require(tables.has_value(), "shared memory must hold one run for each warp");
  return *std::move(tables);
}

Index step_tables_bytes(const DelayPatterns& patterns, int trials_per_warp, int stage_words) {
  Index bytes = 0;
  for (const int shape : kTileShapes) {
    if (suits(shape, trials_per_warp, patterns.trials.size())) {
      // At worst, every trial has a run of its own.
      const Index tile = std::min<Index>(kTrialWarps * shape, patterns.trials.size());
      const Index free_words = stage_words - round_up(header_words(shape), kSectorWords);
      const Index step_groups = std::clamp<Index>(
          std::min(free_words / (kTileWords + kSectorWords), Index{kMostStepRuns}) / tile, 1,
          kMostStepGroups);
      const Index step_bytes = kMostStepRuns * kBytes<StagedRun> + 4 * Index{header_words(shape)};
      const Index tiles = ceil_div(patterns.trials.size(), tile);
      bytes = std::max(bytes, tiles * ceil_div(patterns.groups, step_groups) * step_bytes +
                                  (tiles + 1) * kBytes<std::int32_t>);
    }
  }
  return bytes;
}

}  // namespace stretto::gpu
