// What a drifting signal looks like in a spectrum, and the filters matched to it.
#pragma once

#include <array>

#include "reference/base/types.hpp"

namespace reference {

/// The Fourier amplitude of a unit signal, q bins below its mean frequency. It is the integral over
/// 0 <= u <= 1 of exp(2 pi i [q u + z (u^2 - u) / 2 + w (u^3 / 6 - u^2 / 4 + u / 12)]).
Complex response(double q, double z, double w = 0.0);

/// The number of bins on each side of r that amplitude() reads.
int half_width(int z, int w = 0);

/// The sum over k of spectrum[k] conj(response(r - k, z, w)), for -half_width <= k - r <
/// half_width, at r = half_bin / 2. Bins outside the spectrum are 0. The responses are kept between
/// calls, so only one thread may call it.
Complex amplitude(const Spectrum& spectrum, Index half_bin, int z, int w = 0);

/// Adds a signal to the bins that it drifts through, and to 200 bins on each side.
void add_signal(Spectrum& spectrum, double r, double z, Complex amplitude, double w = 0.0);

/// The signal at (r, z, w) in 32 stretches of time, and the noise 5 to 15 bins from it.
struct Probe {
  std::array<Complex, 32> parts{};
  double local_power = 0.0;
  double rms_amplitude = 0.0;  ///< The rms of the bins read, which sets the rounding error.
};

Probe probe(const Spectrum& spectrum, double r, double z, double w = 0.0);

}  // namespace reference
