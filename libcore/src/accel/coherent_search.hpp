#pragma once

#include <memory>
#include <vector>

#include "stretto/accel/resample_finder.hpp"
#include "stretto/accel/rescoring.hpp"
#include "stretto/accel/search_schedule.hpp"

namespace stretto {

/// Searches one whitened spectrum after another on a worker: screen, nominate and score.
class CoherentSearch {
 public:
  /// The arguments must outlive the search. It makes its own finder, unless one is given.
  CoherentSearch(Worker& worker, const AccelPlan& plan, const PulseTrials& trials,
                 const SearchSchedule& schedule, int threads, Monitor& monitor,
                 std::shared_ptr<PeakFinder> finder);

  SearchResult run(DeviceRows<const Complex> spectrum);

 private:
  std::vector<Nomination> screen(PeakFinder& finder, const AccelPlan& plan,
                                 DeviceRows<const Complex> spectrum);
  std::vector<FourierCandidate> score_resampled(std::span<const Nomination> nominations);

  const AccelPlan& plan_;
  Monitor& monitor_;
  std::shared_ptr<PeakFinder> finder_;
  ResampleFinder* resample_finder_ = nullptr;  // Points to finder_ if the plan resamples.
  std::unique_ptr<PeakFinder> narrow_finder_;
  Rescorer rescorer_;
};

}  // namespace stretto
