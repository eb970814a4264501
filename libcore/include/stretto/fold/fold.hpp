// The pipeline that folds raw data, or a series, for many candidates at once.
#pragma once

#include <span>
#include <vector>

#include "stretto/backend/resources.hpp"
#include "stretto/fold/fold_plan.hpp"
#include "stretto/rfi/cleaning_plan.hpp"

namespace stretto {

/// The moments of the samples of one sub-band in one subint.
struct FoldMoments {
  double samples = 0.0;
  double mean = 0.0;
  double variance = 0.0;
};

/// A subint seldom holds a whole number of turns, so bins get unequal numbers of samples. To keep
/// the mean from leaving a step, a bin holds the sum of its samples minus their subint's mean, plus
/// an equal share of the subint's total. Profiles are indexed by subint * subbands + subband.
struct FoldCube {
  FoldSpec spec;
  int subints = 0;
  int subbands = 0;
  std::vector<double> profiles;      ///< [subint][subband][bin], with no shifts.
  std::vector<FoldMoments> moments;  ///< [subint][subband]

  std::span<const double> profile(Index index) const {
    return std::span(profiles).subspan(index * spec.bins, spec.bins);
  }
  // The mean of a profile's bins, and the variance that white noise would give them.
  double bin_mean(Index index) const { return moments[index].mean * bin_samples(index); }
  double bin_variance(Index index) const { return moments[index].variance * bin_samples(index); }
  double bin_samples(Index index) const { return moments[index].samples / spec.bins; }
};

struct FoldSource {
  const RawSource& raw;
  const CleaningPlan* cleaning = nullptr;  ///< If null, the data are not cleaned.

  RawLayout layout() const {
    return cleaning != nullptr ? cleaning->cleaned_layout() : raw.shape().layout;
  }
};

/// One reading of the data. Each worker takes whole subints.
struct FoldPass {
  FoldBatch batch;
  int workers = 1;
};

/// Schedules one pass, for as many of the first `specs` as fit the budget. They should be sorted by
/// DM. Throws DeviceError if not even one fits.
FoldPass schedule_folds(const Resources& resources, const FoldSource& source,
                        const FoldGeometry& geometry, std::span<const FoldSpec> specs);

struct FoldedPass {
  std::vector<FoldCube> folds;
  RemovedSamples removed;
};

/// Folds one pass, and advances the monitor by `progress` in total.
FoldedPass fold(const Resources& resources, const FoldSource& source, const FoldPass& pass,
                double progress);

}  // namespace stretto
