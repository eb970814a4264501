// The pipeline that folds raw data, or a series, for many candidates at once.
#pragma once

#include <span>
#include <vector>

#include "stretto/backend/resources.hpp"
#include "stretto/fold/fold_plan.hpp"
#include "stretto/rfi/cleaning_plan.hpp"

namespace stretto {

/// The samples of one sub-band in one subint.
struct FoldMoments {
  double samples = 0.0;
  double mean = 0.0;
  double variance = 0.0;
};

/// A subint seldom holds a whole number of turns. So a bin has the sum of its samples' departures
/// from their mean, plus an even share of their total: every sample counts, and the level leaves no
/// step.
struct FoldCube {
  FoldSpec spec;
  int subints = 0;
  int subbands = 0;
  std::vector<double> profiles;      ///< [subint][subband][bin], with no shifts.
  std::vector<FoldMoments> moments;  ///< [subint][subband]

  std::span<const double> profile(Index cell) const {
    return std::span(profiles).subspan(cell * spec.bins, spec.bins);
  }
  // The mean of a profile's bins, and the variance that white noise would give them.
  double bin_mean(Index cell) const { return moments[cell].mean * bin_samples(cell); }
  double bin_variance(Index cell) const { return moments[cell].variance * bin_samples(cell); }
  double bin_samples(Index cell) const { return moments[cell].samples / spec.bins; }
};

struct FoldSource {
  const RawSource& raw;
  const CleaningPlan* cleaning = nullptr;  ///< Null takes the data as they are.

  RawLayout layout() const {
    return cleaning != nullptr ? cleaning->cleaned_layout() : raw.shape().layout;
  }
};

/// One reading of the data. Each worker takes whole subints.
struct FoldPass {
  FoldBatch batch;
  int workers = 1;
};

/// The pass for as many of `specs`, from the first, as fit the budget. They should be in order of
/// DM. Throws DeviceError if not even one does.
FoldPass schedule_folds(const Resources& resources, const FoldSource& source,
                        const FoldGeometry& geometry, std::span<const FoldSpec> specs);

struct FoldedPass {
  std::vector<FoldCube> folds;
  RemovedSamples removed;
};

/// Advances the monitor by `progress` in all.
FoldedPass fold(const Resources& resources, const FoldSource& source, const FoldPass& pass,
                double progress);

}  // namespace stretto
