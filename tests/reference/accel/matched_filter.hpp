// The coherent score of a periodic signal.
#pragma once

#include "reference/base/types.hpp"

namespace reference {

/// Lowers each harmonic but the first to a power of 10, or to four times that of the highest within
/// two places of it if that is more.
Spectrum limit_stray_lines(Spectrum harmonics);

/// The best S/N of a Gaussian pulse in harmonics [k - 1], over evenly spaced phases. It takes the
/// harmonics up to 0.8 / duty + 1.
double gaussian_snr(const Spectrum& harmonics, double duty, int phases);

/// A train of Gaussian pulses of mean 0 whose squares add up to 1. It peaks at each whole turn of
/// r u + z (u^2 - u) / 2 + phase.
Series pulse_train(Index samples, double r, double z, double duty, double phase);

}  // namespace reference
