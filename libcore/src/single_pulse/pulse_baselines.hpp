// Decides how each block of a series is normalised, and which blocks are not searched.
#pragma once

#include <vector>

#include "stretto/single_pulse/pulse_finder.hpp"

namespace stretto {

struct Baselines {
  std::vector<BlockFit> fits;  ///< [block]. A bad block's deviation is 0.
  Index bad_blocks = 0;
  Index refitted_blocks = 0;
  double typical_deviation = 0.0;
};

/// A block whose deviation is an outlier is bad, unless its excess is local or smooth, as a pulse's
/// is. Such a block is fitted again, in a way that the pulse does not affect. Throws InputError if
/// the samples overflow.
/// `white_deviation` is what the rung before predicts for white noise, or 0.
Baselines choose_baselines(const PulsePlan& plan, PulseFinder& finder,
                           DeviceRows<const float> series, double white_deviation);

}  // namespace stretto
