// The tables that the dedispersion kernels follow, made on the host.
#pragma once

#include <vector>

#include "dedisp/dedispersion_kernels.hpp"

namespace stretto::gpu {

struct PatternLayout {
  std::vector<PatternRow> rows;
  Index words = 0;
  int max_extra_words = 0;
};

/// Lays out the rows of partial sums for chunks of up to `span` words.
PatternLayout lay_out_patterns(const DelayPatterns& patterns, int span);

/// TrialSteps, on the host.
struct StepTables {
  int trials_per_warp = 0;
  std::vector<std::int32_t> first_steps;
  std::vector<SharedRun> runs;
  std::vector<std::uint16_t> headers;
};

/// Picks the widest tile of trials, up to `trials_per_warp`, whose runs fit in `shared_words`.
/// Trials that are far apart in DM share few words, and so need a narrow tile.
StepTables plan_steps(const DelayPatterns& patterns, const PatternLayout& layout,
                      int trials_per_warp, int shared_words);

/// An upper bound on the size of plan_steps()'s tables, computed without building them.
Index step_tables_bytes(const DelayPatterns& patterns, int trials_per_warp, int shared_words);

}  // namespace stretto::gpu
