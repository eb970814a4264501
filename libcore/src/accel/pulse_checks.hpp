#pragma once

#include <array>
#include <span>

#include "stretto/accel/fourier_interpolator.hpp"
#include "stretto/search/gaussian_pulse.hpp"

namespace stretto {

/// How many bins from a harmonic its noise is also measured, if the pulse needs that.
inline constexpr std::array kBesideOffsets = {-64.0, -32.0, 32.0, 64.0};

/// A faint, wide pulse has so few harmonics that their local powers leave its noise in doubt.
bool needs_noise_beside(double snr, double r, int width);

/// The S/N of a pulse in the harmonics [k - 1] of a fundamental at `r`. It leaves out what comes
/// from a stray line, from one burst, or from noise that whitening missed or that is not Gaussian.
/// `beside` is empty, or has [k - 1][offset] for the harmonics of that width.
double checked_snr(std::span<const InterpolatedPoint> harmonics,
                   std::span<const InterpolatedPoint> beside, double r, int width);

}  // namespace stretto
