// The pipeline from time series or spectra to candidates.
#pragma once

#include <memory>

#include "stretto/accel/accel_plan.hpp"
#include "stretto/accel/fourier_interpolator.hpp"
#include "stretto/accel/resample_finder.hpp"
#include "stretto/backend/resources.hpp"
#include "stretto/series/series_source.hpp"
#include "stretto/spectrum/zapping.hpp"

namespace stretto {

/// Searches one spectrum after another on a worker: find peaks, merge, remove harmonics, refine.
class SpectrumSearch {
 public:
  /// `workspace_bytes` is that of PeakFinder::Spec. The arguments must outlive the search. It
  /// makes its own finder, unless one is given.
  SpectrumSearch(Worker& worker, const AccelPlan& plan, Index workspace_bytes, int threads,
                 Monitor& monitor, std::shared_ptr<PeakFinder> finder = nullptr);

  /// `spectrum` is one row of plan.spectrum.bins.end values.
  SearchResult run(DeviceRows<const Complex> spectrum);

 private:
  Worker& worker_;
  const AccelPlan& plan_;
  int threads_;
  Monitor& monitor_;
  std::shared_ptr<PeakFinder> peak_finder_;
  ResampleFinder* resample_finder_ = nullptr;  // Points to peak_finder_ if the plan resamples.
  std::unique_ptr<FourierInterpolator> interpolator_;
};

/// Several threads may call a sink at once, for different items.
class CandidateSink : public FailureSink {
 public:
  virtual void write(Index item, const AccelPlan& plan, const SearchResult& result) = 0;
};

/// Searches each item. A time series is first transformed and whitened, and a coherent search
/// whitens a spectrum too. Birdies are zapped in either kind of input. Several calls can share a
/// `bank`; without one, each call makes its own.
void search(const Resources& resources, const AccelSettings& settings, const SeriesSource& source,
            CandidateSink& sink, const ZapSettings& zapping = {},
            std::shared_ptr<const TemplateBank> bank = nullptr);

std::shared_ptr<const TemplateBank> make_template_bank(const AccelSettings& settings, int threads);

}  // namespace stretto
