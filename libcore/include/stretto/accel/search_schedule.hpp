// How many workers search at once, and how much memory each PeakFinder gets.
#pragma once

#include "stretto/accel/accel_plan.hpp"
#include "stretto/backend/schedule.hpp"
#include "stretto/spectrum/whitening_plan.hpp"

namespace stretto {

struct SearchSchedule {
  int workers = 1;
  int finders = 1;            ///< If there are fewer PeakFinders than workers, they take turns.
  Index workspace_bytes = 0;  ///< For each PeakFinder.
  Index narrow_workspace_bytes = 0;  ///< The same for the plan's narrow screen.
};

/// How a search that whitens its spectra does so.
WhiteningPlan whitening_for(const AccelPlan& plan);

/// The device memory of one search worker. With `from_series`, it also transforms and whitens.
Footprint search_worker_bytes(const Backend& backend, const AccelPlan& plan, bool from_series,
                              int threads);

SearchSchedule schedule_search(const Resources& resources, const AccelPlan& plan, bool from_series,
                               Index items);

}  // namespace stretto
