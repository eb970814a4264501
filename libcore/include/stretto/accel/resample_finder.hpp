#pragma once

#include "stretto/accel/peak_finder.hpp"
#include "stretto/accel/resample_plan.hpp"

namespace stretto {

/// Evaluates a ResamplePlan, of which it keeps a copy: the best point of a peak window is the best
/// of all the trials.
class ResampleFinder : public PeakFinder {
 public:
  using Spec = ResamplePlan;

  /// One trial's spectrum of what run() was last given. It lasts until the next call of either.
  virtual DeviceRows<const Complex> spectrum_of(Index trial) = 0;
};

}  // namespace stretto
