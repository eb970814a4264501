#include "reference/accel/resample.hpp"

#include "reference/spectrum/fourier.hpp"

namespace reference {
namespace {

/// Inverts the spectrum at twice the sampling rate, so element 2 t is the series at sample t.
Series at_half_samples(const Spectrum& spectrum) {
  const Index samples = 2 * std::ssize(spectrum);
  Spectrum conjugates(2 * samples);
  for (Index k = 1; k < std::ssize(spectrum); ++k) {
    conjugates[k] = std::conj(spectrum[k]);
  }
  Series series;
  for (const Complex& value : dft(conjugates)) {
    series.push_back(2.0 * value.real() / static_cast<double>(samples));
  }
  return series;
}

/// Each group of 16 samples is shifted by the delay at its middle, to the nearest half sample.
Series resample(const Series& half_samples, Index trial) {
  const Index samples = std::ssize(half_samples) / 2;
  Series series;
  for (Index n = 0; n < samples; ++n) {
    const Index middle = n - n % 16 + 8;
    const double ahead = static_cast<double>(4 * trial * middle * (samples - middle)) /
                         static_cast<double>(samples * samples);
    series.push_back(half_samples.at(2 * n + std::llround(2.0 * ahead)));
  }
  return series;
}

/// Interpolates a half bin from the eight nearest bins. The squares of the weights add up to 1.
double power_between(const Spectrum& spectrum, Index below) {
  Complex sum = 0.0;
  double squares = 0.0;
  for (Index k = below - 3; k <= below + 4; ++k) {
    const double weight = 1.0 / (static_cast<double>(below - k) + 0.5);
    sum += 0 <= k && k < std::ssize(spectrum) ? weight * spectrum[k] : 0.0;
    squares += weight * weight;
  }
  return std::norm(sum) / squares;
}

}  // namespace

Resampled::Resampled(const Spectrum& normalised, Interval trials) : first_trial_(trials.begin) {
  const Series half_samples = at_half_samples(normalised);
  for (Index trial = trials.begin; trial < trials.end; ++trial) {
    Spectrum& spectrum = spectra_.emplace_back(packed_spectrum(resample(half_samples, trial)));
    spectrum[0] = 0.0;
    Series& powers = powers_.emplace_back();
    for (Index k = 0; k < std::ssize(spectrum); ++k) {
      powers.push_back(std::norm(spectrum[k]));
      powers.push_back(power_between(spectrum, k));
    }
  }
}

Series Resampled::harmonic_sums(Index half_bin, int harmonics) const {
  Series sums(powers_.size());
  for (int k = 1; k <= harmonics; ++k) {
    const Index nearest = std::llround(static_cast<double>(half_bin) * k / harmonics);
    for (std::size_t trial = 0; trial < sums.size(); ++trial) {
      sums[trial] += powers_[trial].at(nearest);
    }
  }
  return sums;
}

}  // namespace reference
