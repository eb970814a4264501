#pragma once

#include "stretto/accel/peak_finder.hpp"
#include "stretto/accel/resample_plan.hpp"

namespace stretto {

/// Evaluates a ResamplePlan, which it copies. A peak window gives its best point over all trials.
class ResampleFinder : public PeakFinder {
 public:
  using Spec = ResamplePlan;

  /// Returns one trial's spectrum of run()'s last input. The next call of either overwrites it.
  virtual DeviceRows<const Complex> spectrum_of(Index trial) = 0;
};

}  // namespace stretto
