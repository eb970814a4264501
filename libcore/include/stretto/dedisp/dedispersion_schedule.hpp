// How a dedispersion is cut into passes and chunks that fit the memory budget.
#pragma once

#include "stretto/backend/schedule.hpp"
#include "stretto/dedisp/delay_patterns.hpp"

namespace stretto {

/// One reading of the raw data. Each worker takes a stretch of time, a chunk after another.
struct DedispersionPass {
  DelayPatterns patterns;  ///< With the trials of this pass.
  int workers = 1;
  Index chunk_samples = 0;  ///< Before any decimation.
  Index load_samples = 0;   ///< How many go to the device at a time.
};

/// The pass for as many of `trials`, from the first, as are worth taking together.
DedispersionPass schedule_dedispersion(const Resources& resources, const DedispersionPlan& plan,
                                       Range trials);

}  // namespace stretto
