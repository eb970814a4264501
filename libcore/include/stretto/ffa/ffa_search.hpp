// The pipeline from time series to candidates for slow pulsars.
#pragma once

#include <span>
#include <vector>

#include "stretto/backend/resources.hpp"
#include "stretto/ffa/ffa_plan.hpp"
#include "stretto/search/fourier_candidate.hpp"
#include "stretto/spectrum/zapping.hpp"

namespace stretto {

/// Several threads may call a sink at once, for different items.
class FfaSink : public FailureSink {
 public:
  /// The candidates are sorted by falling sigma.
  virtual void write(Index item, const FfaPlan& plan, std::vector<FourierCandidate> candidates) = 0;
};

/// Whitens and zaps each item, screens it by fast folding, and scores the peaks coherently. If
/// `period_limits_s` [item] is given, only the bands that begin below an item's limit are searched.
void ffa_search(const Resources& resources, const FfaSettings& settings, const SeriesSource& source,
                FfaSink& sink, const ZapSettings& zapping = {},
                std::span<const double> period_limits_s = {});

/// The device memory of one worker of that search.
Footprint ffa_worker_bytes(const Backend& backend, const FfaPlan& plan, int threads);

}  // namespace stretto
