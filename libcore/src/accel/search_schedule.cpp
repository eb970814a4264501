#include "stretto/accel/search_schedule.hpp"

#include <algorithm>

#include "stretto/accel/peak_finder.hpp"
#include "stretto/accel/pulse_scorer.hpp"
#include "stretto/accel/resample_finder.hpp"
#include "stretto/spectrum/spectrum_stages.hpp"

namespace stretto {
namespace {

/// Two large planes keep a GPU busy. Small ones are soon done, so it needs more of them.
constexpr Index kFewFinders = 2;
constexpr Index kManyFindersBytes = 2 * kGibibyte;

Footprint finder_bytes(const Backend& backend, const AccelPlan& plan, int threads) {
  return plan.settings.resamples()
             ? Footprint{backend.footprint<ResampleFinder>({plan}, threads).least}
             : backend.footprint<PeakFinder>({plan}, threads);
}

Footprint narrow_bytes(const Backend& backend, const AccelPlan& plan, int threads) {
  return plan.narrow ? finder_bytes(backend, *plan.narrow, threads) : Footprint{};
}

}  // namespace

WhiteningPlan whitening_for(const AccelPlan& plan) {
  const Index bins = plan.spectrum.bins.end;
  return plan.settings.coherent ? plan_wide_whitening(bins) : plan_whitening(bins);
}

Footprint search_worker_bytes(const Backend& backend, const AccelPlan& plan, bool from_series,
                              int threads) {
  const Index bins = plan.spectrum.bins.end;
  const Index fixed =
      bins * kBytes<Complex> +
      (from_series ? whitening_for(plan).workspace_bytes() +
                         backend.footprint<RealFft>({2 * bins}, threads).least
                   : 0) +
      (plan.settings.coherent ? backend.footprint<PulseScorer>({}, threads).least : 0);
  const Footprint workspace = finder_bytes(backend, plan, threads);
  const Footprint narrow = narrow_bytes(backend, plan, threads);
  return {fixed + workspace.least + narrow.least, fixed + workspace.preferred + narrow.preferred};
}

SearchSchedule schedule_search(const Resources& resources, const AccelPlan& plan, bool from_series,
                               Index items) {
  const Backend& backend = resources.backend;
  const int workers = fit_series_workers(resources, items, [&](int threads) {
    return search_worker_bytes(backend, plan, from_series, threads).preferred;
  });
  const int threads = threads_per_worker(resources, workers);
  const Footprint worker = search_worker_bytes(backend, plan, from_series, threads);
  const Index spare = std::min(resources.memory_bytes / workers, worker.preferred) - worker.least;
  if (spare < 0) {
    throw_too_large("the search", worker.least, resources.memory_bytes);
  }
  const Footprint main = finder_bytes(backend, plan, threads);
  const Footprint narrow = narrow_bytes(backend, plan, threads);
  const Index for_narrow = std::min(narrow.preferred - narrow.least,
                                    std::max(spare / 4, spare - (main.preferred - main.least)));
  SearchSchedule schedule{workers, workers, main.least + spare - for_narrow,
                          narrow.least + for_narrow};
  if (backend.info().is_host || plan.settings.resamples()) {
    return schedule;
  }
  schedule.finders = static_cast<int>(
      std::min<Index>(workers, std::max(kFewFinders, kManyFindersBytes / main.preferred)));
  // A worker needs far less memory than a plane. More of them load and score series meanwhile.
  const Index fitting = (resources.memory_bytes - schedule.finders * main.preferred) /
                        (worker.preferred - main.preferred);
  schedule.workers =
      max_workers(resources, std::min<Index>(fitting, useful_gpu_workers(items, worker.preferred)));
  return schedule;
}

}  // namespace stretto
