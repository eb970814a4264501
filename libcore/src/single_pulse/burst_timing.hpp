// The DM and the time of a single pulse, to a fraction of a column.
#pragma once

#include "single_pulse/dynamic_spectrum.hpp"

namespace stretto {

struct BurstTiming {
  double column = 0.0;     ///< Of the pulse's middle, in the middle of its band.
  double dm_offset = 0.0;  ///< From the window's DM.
  double dm_error = 0.0;   ///< Infinite if the band has a single row with data.
};

/// Fits a straight line to the times at which the rows of a band best match a Gaussian pulse. The
/// window is at `dm`, and a boxcar of `width` columns at `start` fits the pulse.
BurstTiming time_burst(const DynamicSpectrum& spectrum, Range band, double dm, Index width,
                       BurstTiming start);

}  // namespace stretto
