#pragma once

#include <span>

#include "stretto/accel/fourier_interpolator.hpp"
#include "stretto/search/gaussian_pulse.hpp"

namespace stretto {

/// Fits a pulse to the harmonics [k - 1] of a fundamental at `r`. Its S/N leaves out what comes
/// from a stray line, from one burst, or from noise that whitening missed.
GaussianPulse checked_pulse(std::span<const InterpolatedPoint> harmonics, double r);

}  // namespace stretto
