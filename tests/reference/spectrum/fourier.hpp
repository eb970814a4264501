#pragma once

#include "reference/base/types.hpp"

namespace reference {

/// X_k = sum of x_n exp(-2 pi i k n / N). The cost is N times the sum of N's prime factors.
Spectrum dft(const Spectrum& values);

/// The first N / 2 bins of an even number N of samples, with X_(N/2) as the imaginary part of X_0.
Spectrum packed_spectrum(const Series& samples);

/// Estimates the mean noise power of some bins as their median power divided by ln 2.
double median_level(const Spectrum& spectrum, Interval bins);

/// The complete windows, starting at bin 1, in which whiten() measures the noise level.
std::vector<Interval> whitening_windows(Index bins);

Spectrum whiten(const Spectrum& spectrum);
Spectrum whiten(const Spectrum& spectrum, const std::vector<Interval>& windows);

}  // namespace reference
