#pragma once

#include "reference/base/types.hpp"

namespace reference {

/// X_k = sum of x_n exp(-2 pi i k n / N), in time N times the sum of N's prime factors.
Spectrum dft(const Spectrum& values);

/// The first N / 2 bins of an even number N of samples, with X_(N/2) as the imaginary part of X_0.
Spectrum packed_spectrum(const Series& samples);

/// The median power of some bins, over ln 2: the mean power, were they noise.
double median_level(const Spectrum& spectrum, Interval bins);

/// The whole windows, from bin 1, whose levels whiten() draws its line through.
std::vector<Interval> whitening_windows(Index bins);

Spectrum whiten(const Spectrum& spectrum);
Spectrum whiten(const Spectrum& spectrum, const std::vector<Interval>& windows);

}  // namespace reference
