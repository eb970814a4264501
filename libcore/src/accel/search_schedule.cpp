#include "stretto/accel/search_schedule.hpp"

#include <algorithm>

#include "stretto/accel/peak_finder.hpp"
#include "stretto/accel/resample_finder.hpp"
#include "stretto/spectrum/spectrum_stages.hpp"

namespace stretto {
namespace {

Footprint finder_bytes(const Backend& backend, const AccelPlan& plan, int threads) {
  return plan.settings.resample
             ? Footprint{backend.footprint<ResampleFinder>({plan}, threads).least}
             : backend.footprint<PeakFinder>({plan}, threads);
}

}  // namespace

Footprint search_worker_bytes(const Backend& backend, const AccelPlan& plan, bool from_series,
                              int threads) {
  const Index bins = plan.spectrum.bins.end;
  const Index fixed = bins * kBytes<Complex> +
                      (from_series ? plan_whitening(bins).workspace_bytes() +
                                         backend.footprint<RealFft>({2 * bins}, threads).least
                                   : 0);
  const Footprint workspace = finder_bytes(backend, plan, threads);
  return {fixed + workspace.least, fixed + workspace.preferred};
}

SearchSchedule schedule_search(const Resources& resources, const AccelPlan& plan, bool from_series,
                               Index items) {
  const Backend& backend = resources.backend;
  const int workers =
      fit_workers(resources, series_worker_limit(resources, items), [&](int threads) {
        return search_worker_bytes(backend, plan, from_series, threads).preferred;
      });
  const int threads = threads_per_worker(resources, workers);
  const Footprint worker = search_worker_bytes(backend, plan, from_series, threads);
  const Index spare = std::min(resources.memory_bytes / workers, worker.preferred) - worker.least;
  if (spare < 0) {
    throw_too_large("the search", worker.least, resources.memory_bytes);
  }
  return {workers, finder_bytes(backend, plan, threads).least + spare};
}

}  // namespace stretto
