#pragma once

#include "stretto/accel/fourier_interpolator.hpp"
#include "stretto/accel/peak_finder.hpp"
#include "stretto/accel/pulse_scorer.hpp"
#include "stretto/accel/resample_finder.hpp"

namespace stretto {

using AccelFactory =
    Factory<PeakFinder, ResampleFinder, FourierInterpolator, PulseScorer, Correlator, BatchFft>;

}  // namespace stretto
