// How a dedispersion is cut into passes and chunks that fit the memory budget.
#pragma once

#include "stretto/backend/schedule.hpp"
#include "stretto/dedisp/delay_patterns.hpp"

namespace stretto {

/// One reading of the raw data. Each worker takes a range of time, one chunk at a time.
struct DedispersionPass {
  DelayPatterns patterns;  ///< It also holds the trials of this pass.
  int workers = 1;
  Index chunk_samples = 0;  ///< Before any decimation.
  Index load_samples = 0;   ///< The samples uploaded at a time.
};

/// Schedules one pass, for as many of the first `trials` as are worth dedispersing together.
DedispersionPass schedule_dedispersion(const Resources& resources, const DedispersionPlan& plan,
                                       Range trials);

}  // namespace stretto
