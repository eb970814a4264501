#pragma once

#include "stretto/stages.hpp"

namespace stretto {

/// Evaluates a ResamplePlan, of which it keeps a copy: the best point of a cell is the best of all
/// the trials.
class ResampleFinder : public PeakFinder {
 public:
  /// One trial's spectrum of what run() was last given. It lasts until the next call of either.
  virtual DeviceRows<const Complex> spectrum_of(Index trial) = 0;
};

}  // namespace stretto
