#pragma once

#include <span>

#include "stretto/accel/fourier_interpolator.hpp"
#include "stretto/search/gaussian_pulse.hpp"

namespace stretto {

/// The S/N of a pulse in the harmonics [k - 1] of a fundamental at `r`. It leaves out what comes
/// from a stray line, from one burst, or from noise that whitening missed or that is not Gaussian.
double checked_snr(std::span<const InterpolatedPoint> harmonics, double r, int width);

}  // namespace stretto
