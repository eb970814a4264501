#include "accel/coherent_search.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <iterator>
#include <map>
#include <set>
#include <utility>

#include "stretto/accel/coherent_plan.hpp"
#include "stretto/accel/selection.hpp"
#include "stretto/base/significance.hpp"

namespace stretto {
namespace {

/// Strong peaks are merged as in the plain search, which clears their sidelobes away. Faint ones
/// must not hide each other, and are limited in number.
std::vector<FourierCandidate> select_peaks(const AccelPlan& plan, std::vector<Peak> peaks) {
  constexpr double kLogTailOfSigmaTwo = -3.78;
  constexpr double kFaintMergeBins = 1.0;
  constexpr std::size_t kSpare = 100;
  const auto faint = std::ranges::partition(peaks, [&](const Peak& peak) {
    const double trials = plan.trials[std::countr_zero(static_cast<unsigned>(peak.harmonics))];
    return log_false_alarm(peak.power, peak.harmonics, trials) < kLogTailOfSigmaTwo;
  });
  std::vector<FourierCandidate> selected = merge_peaks(plan, {peaks.begin(), faint.begin()});
  std::set<double> taken;
  std::ranges::transform(selected, std::inserter(taken, taken.end()), &FourierCandidate::r);
  const std::size_t limit =
      selected.size() + kSpare + static_cast<std::size_t>(3.0 * screened_peaks(plan));
  for (FourierCandidate& peak : merge_peaks(plan, faint, kFaintMergeBins)) {
    if (const auto next = taken.lower_bound(peak.r - kFaintMergeBins);
        selected.size() < limit && (next == taken.end() || *next > peak.r + kFaintMergeBins)) {
      selected.push_back(std::move(peak));
    }
  }
  return selected;
}

}  // namespace

CoherentSearch::CoherentSearch(Worker& worker, const AccelPlan& plan, const PulseTrials& trials,
                               const SearchSchedule& schedule, int threads, Monitor& monitor,
                               std::shared_ptr<PeakFinder> finder)
    : plan_(plan),
      monitor_(monitor),
      finder_(std::move(finder)),
      rescorer_(worker,
                {trials, plan.settings.sigma,
                 plan.max_z_index() > 0 || plan.settings.wmax > 0 || plan.settings.resamples(),
                 plan.settings.wmax > 0 || plan.settings.orbits, threads}) {
  monitor.time("prepare", [&] {
    if (plan.settings.resamples()) {
      std::unique_ptr<ResampleFinder> own = worker.make<ResampleFinder>({plan});
      resample_finder_ = own.get();
      finder_ = std::move(own);
    } else if (!finder_) {
      finder_ = worker.make<PeakFinder>({plan, schedule.workspace_bytes});
    }
    if (plan.narrow) {
      narrow_finder_ = worker.make<PeakFinder>({*plan.narrow, schedule.narrow_workspace_bytes});
    }
  });
}

std::vector<Nomination> CoherentSearch::screen(PeakFinder& finder, const AccelPlan& plan,
                                               DeviceRows<const Complex> spectrum) {
  std::vector<Peak> peaks = monitor_.time(&plan == &plan_ ? "search" : "narrow search",
                                          [&] { return finder.run(spectrum); });
  if (&plan != &plan_) {
    std::erase_if(peaks,
                  [&](const Peak& peak) { return peak.harmonics <= plan_.settings.harmonics; });
  }
  return monitor_.time("select", [&] {
    std::vector<Nomination> nominations;
    for (const FourierCandidate& peak : select_peaks(plan, std::move(peaks))) {
      nominations.push_back({{peak.r, peak.z, peak.w},
                             peak.harmonics * (peak.harmonics > 8 ? 2 : 4),
                             peak.harmonics,
                             peak.power,
                             peak.trial});
    }
    return nominations;
  });
}

/// Each peak is scored in the spectrum of its own trial, where it hardly drifts.
std::vector<FourierCandidate> CoherentSearch::score_resampled(
    std::span<const Nomination> nominations) {
  std::map<int, std::vector<Nomination>> by_trial;
  for (const Nomination& one : nominations) {
    by_trial[one.trial].emplace_back(one).point = {one.point.r, 0.0, 0.0};
  }
  std::vector<FourierCandidate> candidates;
  for (const auto& [trial, own] : by_trial) {
    for (FourierCandidate& one : rescorer_.run(resample_finder_->spectrum_of(trial), own)) {
      ResamplePlan{plan_}.add_motion(trial, one);
      candidates.push_back(std::move(one));
    }
  }
  return candidates;
}

SearchResult CoherentSearch::run(DeviceRows<const Complex> spectrum) {
  std::vector<Nomination> nominations = screen(*finder_, plan_, spectrum);
  SearchResult result;
  if (resample_finder_ != nullptr) {
    result.merged =
        monitor_.time("score", [&] { return score_resampled(std::exchange(nominations, {})); });
  }
  if (narrow_finder_) {
    std::ranges::copy(screen(*narrow_finder_, *plan_.narrow, spectrum),
                      std::back_inserter(nominations));
  }
  monitor_.time("score", [&] {
    std::ranges::move(rescorer_.run(spectrum, nominations), std::back_inserter(result.merged));
    rank_by_sigma(result.merged);
  });
  result.candidates = plan_.settings.remove_harmonics && plan_.settings.harmonics > 1
                          ? remove_harmonics(result.merged)
                          : result.merged;
  return result;
}

}  // namespace stretto
