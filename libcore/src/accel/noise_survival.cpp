#include "accel/noise_survival.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>

#include "stretto/accel/fourier_interpolator.hpp"
#include "stretto/base/significance.hpp"

namespace stretto {
namespace {

/// The fraction of peaks that pass the tests that are not modelled, such as those for harmonics and
/// for gaps in DM. It is fitted to simulations.
constexpr double kUnmodelledTests = 0.8;
/// The power by which the weakest hit of a candidate typically exceeds the threshold.
constexpr double kHitExcess = 2.0;

/// The probability that the largest of `count` random parts of 1 exceeds `share` (Fisher's test).
double largest_part_above(int count, double share) {
  if (share * count <= 1.0) {
    return 1.0;
  }
  double chance = 0.0;
  double ways = -1.0;
  for (int j = 1; j * share < 1.0; ++j) {
    ways *= -static_cast<double>(count - j + 1) / j;
    chance += ways * std::pow(1.0 - j * share, count - 1);
  }
  return std::clamp(chance, 0.0, 1.0);
}

/// The probability that noise passes the test for a rogue harmonic. The strongest of h harmonics is
/// over twice the next in 2 / (h + 1) of cases, and over three times in 3 / (h + 2) of those.
double no_rogue_harmonic(int harmonics) {
  const double twice = 2.0 / (harmonics + 1);
  const double thrice = twice * 3.0 / (harmonics + 2);
  return 1.0 - (std::max(harmonics - 5, 0) * twice + std::clamp(harmonics - 3, 0, 2) * thrice) /
                   harmonics;
}

/// The squared correlation between two series whose shifts differ by 0 to `span` samples, at a
/// frequency of `sample_rad` radians per sample. Each shift is rounded up or down to whole samples,
/// so the mean phasor is interpolated linearly between those at whole samples.
double coherence(double span, double sample_rad) {
  if (span <= 0.0) {
    return 1.0;
  }
  const double whole = std::floor(span);
  const double part = span - whole;
  const std::complex<double> step = std::polar(1.0, sample_rad);
  const std::complex<double> end = std::polar(1.0, sample_rad * whole);
  const std::complex<double> sum = 0.5 * (1.0 + step) * (end - 1.0) / (step - 1.0) +
                                   end * part * (1.0 + 0.5 * part * (step - 1.0));
  return std::min(1.0, std::norm(sum / span));
}

/// The probability that unrelated peaks give a peak `hits` hits in all, two of them at adjacent
/// trials. Each other trial has `rate` peaks at its frequency. It matters where few frequencies are
/// searched at many DMs.
double coincidence(double rate, Index trials, int hits) {
  const double mean = rate * static_cast<double>(trials - 1);
  const double adjacent = -std::expm1(-rate * (2.0 + mean));
  double too_few = 0.0;
  double term = std::exp(-mean);
  for (int others = 0; others < hits - 2; ++others) {
    too_few += term;
    term *= mean / (others + 1);
  }
  return adjacent * std::max(0.0, 1.0 - too_few);
}

}  // namespace

NoiseSurvival::NoiseSurvival(const SiftCuts& settings, const RelatedTrials& dms, int harmonics,
                             double threshold, double peaks_per_bin)
    : dms_(dms),
      harmonics_(harmonics),
      min_hits_(settings.min_hits),
      min_harmonic_power_(settings.min_harmonic_power),
      min_power_(settings.min_sigma > 0.0 ? power_of_sigma(settings.min_sigma, harmonics, 1.0)
                                          : 0.0),
      threshold_(threshold) {
  if (harmonics == 1) {
    min_power_ = std::max(std::min(min_power_, settings.min_coherent_power), min_harmonic_power_);
    min_harmonic_power_ = 0.0;
  }
  hit_passes_ = passes_power_tests(threshold + kHitExcess);
  by_coincidence_ =
      coincidence(2.0 * settings.r_tolerance * peaks_per_bin * hit_passes_, dms.count, min_hits_);
}

double NoiseSurvival::other_tests(double power) const {
  return kUnmodelledTests * passes_power_tests(power);
}

double NoiseSurvival::passes_power_tests(double power) const {
  // Refinement divides each harmonic by its own local power, which scatters their sum. The same
  // peaks tend to fail both tests of power, so the stricter test decides.
  const double scatter = std::sqrt(2.0 / (harmonics_ + 1) / kLocalNoiseCount);
  const double strong_sum =
      min_power_ > 0.0 ? normal_below(std::log(power / min_power_) / scatter) : 1.0;
  const double strong_harmonic = largest_part_above(harmonics_, min_harmonic_power_ / power);
  return std::min(strong_sum, strong_harmonic) * no_rogue_harmonic(harmonics_);
}

NoiseSurvival::Retention NoiseSurvival::retention(double frequency_hz) const {
  const int steps = min_hits_ / 2;
  if (steps == 0 || dms_.step_s == 0.0) {
    return {};
  }
  const double span = steps * std::sqrt(12.0) * dms_.step_s / dms_.sample_time_s;
  const double fundamental_rad =
      2.0 * std::numbers::pi * frequency_hz / harmonics_ * dms_.sample_time_s;
  double sum = 0.0;
  double squares = 0.0;
  for (int k = 1; k <= harmonics_; ++k) {
    const double kept = coherence(span, k * fundamental_rad);
    sum += kept;
    squares += kept * kept;
  }
  const double mean = sum / harmonics_;
  return {mean, std::max(0.0, squares / harmonics_ - mean * mean)};
}

double NoiseSurvival::with_hits(double power, double level, const Retention& retention) const {
  const auto [kept, kept_variance] = retention;
  if (kept >= 1.0) {
    return 1.0;
  }
  // Each harmonic has a random share of the true power. At the next trial it keeps part of its
  // amplitude, and new noise replaces the rest. The square root of the sum is nearly Gaussian. A
  // noise level that was low by chance recovers as the correlation is lost.
  const double true_power = power * level;
  const double lost = 1.0 - kept;
  const double mean = kept * true_power + lost * harmonics_;
  const double variance = true_power * true_power * kept_variance / (harmonics_ + 1) +
                          2.0 * true_power * std::max(0.0, kept * lost - kept_variance) +
                          harmonics_ * (lost * lost + kept_variance);
  const double next_level = 1.0 - kept * (1.0 - level);
  const auto below = [&](double normalised) {
    return normal_below(2.0 * (std::sqrt(normalised * next_level * mean) - mean) /
                        std::sqrt(variance));
  };
  // A hit must be weaker than the peak. It can fail the tests only as far as its noise is new.
  const double needed = std::min(threshold_, power);
  const double one_side =
      (1.0 - below(needed) / below(power)) * std::lerp(hit_passes_, 1.0, kept * kept);
  // An odd number of hits needs the farthest trial on both sides, and an even number on either.
  const double own = min_hits_ % 2 == 1 ? one_side * one_side : one_side * (2.0 - one_side);
  return own + (1.0 - own) * by_coincidence_;
}

}  // namespace stretto
