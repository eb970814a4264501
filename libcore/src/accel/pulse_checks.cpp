#include "accel/pulse_checks.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numbers>
#include <numeric>
#include <optional>
#include <vector>

#include "base/order_statistics.hpp"
#include "base/rotation_kernels.hpp"
#include "stretto/base/phasor.hpp"
#include "stretto/spectrum/whitening_plan.hpp"

namespace stretto {
namespace {

using Harmonics = std::span<const InterpolatedPoint>;

/// A burst, or the edge of a gap, adds to the fold at every period. It lies in at most two subints,
/// so those count for no more than the third highest allows.
double steady_snr(Harmonics harmonics, std::span<const std::complex<double>> filter) {
  constexpr double kMostOverThird = 1.5;
  std::array<double, kInterpolationSubints> parts{};
  for (std::size_t k = 0; k < filter.size(); ++k) {
    for (int i = 0; i < kInterpolationSubints; ++i) {
      parts[i] += (filter[k] * std::complex<double>(harmonics[k].subints[i])).real();
    }
  }
  std::ranges::sort(parts, std::greater<>());
  const double limit = kMostOverThird * std::max(parts[2], 0.0);
  return std::accumulate(parts.begin(), parts.end(), 0.0,
                         [=](double sum, double part) { return sum + std::min(part, limit); });
}

/// The skewness of the filter's noise, from its output in single subints away from the pulse. It is
/// 0 unless that is clearly skewed.
double skewness_of(Harmonics harmonics, std::span<const std::complex<double>> filter, double duty) {
  std::vector<std::complex<double>> means(filter.size());
  for (std::size_t k = 0; k < filter.size(); ++k) {
    means[k] = std::reduce(harmonics[k].subints.begin(), harmonics[k].subints.end()) /
               float{kInterpolationSubints};
  }
  // A narrow filter has so many phases that some of the subints will do.
  const int stride = 1 + static_cast<int>(filter.size()) / 128;
  std::vector<std::complex<double>> residual(filter.size());
  std::array<double, 3> sums{};  // Of 1, and of the squares and the cubes.
  double independent = 0.0;
  for (int i = 0; i < kInterpolationSubints; i += stride) {
    for (std::size_t k = 0; k < filter.size(); ++k) {
      residual[k] = filter[k] * (std::complex<double>(harmonics[k].subints[i]) - means[k]);
    }
    const std::vector<double> profile = profile_of(residual);
    const auto on_pulse = static_cast<Index>(2.0 * duty * static_cast<double>(profile.size()));
    for (Index bin = on_pulse + 1; bin < std::ssize(profile) - on_pulse; ++bin) {
      const double value = profile[bin];
      sums = {sums[0] + 1.0, sums[1] + value * value, sums[2] + value * value * value};
    }
    independent += 1.0 / duty - 4.0;
  }
  const double skewness = sums[2] * std::sqrt(sums[0] / std::pow(sums[1], 3));
  return skewness > 3.0 * std::sqrt(6.0 / independent) ? skewness / std::sqrt(kInterpolationSubints)
                                                       : 0.0;
}

/// Noise that is made of few events, such as photons or sparks, has the tail of Poisson's law. This
/// makes the S/N Gaussian again. A wide filter sums too many events to need it, and a bright signal
/// is beyond doubt.
double allow_for_skewness(double snr, Harmonics harmonics,
                          std::span<const std::complex<double>> filter, double duty) {
  constexpr double kWidest = 0.05;
  constexpr double kLeastSnr = 4.0;
  constexpr double kClearSnr = 25.0;
  if (duty > kWidest || snr < kLeastSnr || snr > kClearSnr) {
    return snr;
  }
  const double excess = skewness_of(harmonics, filter, duty) * snr;
  return excess > 0.0
             ? snr * std::sqrt(2.0 * ((1.0 + excess) * std::log1p(excess) - excess)) / excess
             : snr;
}

/// An estimate of the noise power in a filter, which whitening should have made 1.
struct NoiseLevel {
  double power = 0.0;
  double variance = 0.0;  // Relative to its square.

  void add(double share, double own_power, double bins) {
    power += share * own_power;
    variance += share * share / bins;
  }
  bool is_raised_by(double sigmas) const { return power > 1.0 + sigmas * std::sqrt(variance); }
};

/// The noise power in the bins around some points. A median passes over other signals' lines.
double median_level(Harmonics points) {
  std::vector<double> powers;
  for (int bin = 0; bin < kInterpolationSubints; ++bin) {
    const auto turn = phasor(1.0 * bin / kInterpolationSubints);
    for (const InterpolatedPoint& point : points) {
      std::complex<double> amplitude;
      for (const Complex subint : point.subints) {
        amplitude = times(amplitude, turn) + std::complex<double>(subint);
      }
      powers.push_back(std::norm(amplitude));
    }
  }
  return median(powers) / std::numbers::ln2;
}

/// The higher of the levels near the harmonics and beside them, if one is clearly raised.
std::optional<NoiseLevel> raised_level(Harmonics harmonics, Harmonics beside,
                                       std::span<const double> shares) {
  constexpr std::size_t kOffsets = kBesideOffsets.size();
  // A median is as good as a mean of this many bins.
  constexpr double kBinsOfMedian = 0.48 * kOffsets * kInterpolationSubints;
  NoiseLevel near;
  for (std::size_t i = 0; i < shares.size(); ++i) {
    near.add(shares[i], harmonics[i].local_power, kLocalNoiseCount);
  }
  // Sidelobes of bright lines can raise the noise beside a pulsar, and leave its own as it is.
  NoiseLevel wide;
  if (!beside.empty() && near.is_raised_by(1.0)) {
    for (std::size_t i = 0; i < shares.size(); ++i) {
      wide.add(shares[i], median_level(beside.subspan(i * kOffsets, kOffsets)), kBinsOfMedian);
    }
  }
  if (near.is_raised_by(4.0) && near.power > wide.power) {
    return near;
  }
  return wide.is_raised_by(4.0) ? std::optional(wide) : std::nullopt;
}

/// `shares` [k - 1] are those of the filter's power.
double allow_for_noise_level(double snr, const std::optional<NoiseLevel>& raised,
                             std::span<const double> shares, double r) {
  double level_variance = 0.0;
  for (std::size_t i = 0; i < shares.size(); ++i) {
    level_variance += shares[i] * shares[i] * wide_level_variance(r * static_cast<double>(i + 1));
  }
  // Interference can raise the noise in fewer bins than a window of the whitening has. A slow
  // signal raises it with its own next harmonics, and a bright one with its sidelobes.
  constexpr double kLeastSpacing_bins = 32.0;
  constexpr double kClearSnr = 8.0;
  if (r > kLeastSpacing_bins && raised && snr < kClearSnr * std::sqrt(raised->power)) {
    snr /= std::sqrt(raised->power);
    level_variance = raised->variance;
  }
  // An uncertain level gives the S/N the tail of Student's t. This makes it Gaussian again.
  const double excess = 0.5 * level_variance * std::pow(std::clamp(snr, 1.0, kClearSnr), 2);
  return snr * std::sqrt(std::log1p(excess) / excess);
}

}  // namespace

bool needs_noise_beside(double snr, double r, int width) {
  constexpr double kFaintSnr = 12.0;
  constexpr int kFewHarmonics = 8;
  const double reach_bins = kBesideOffsets.back() + 0.5 * kInterpolationSubints;
  return snr < kFaintSnr && harmonics_of(width) <= kFewHarmonics && r > 2.0 * reach_bins;
}

double checked_snr(Harmonics harmonics, Harmonics beside, double r, int width) {
  const auto count = static_cast<int>(harmonics.size());
  std::vector<std::complex<double>> amplitudes(count);
  std::vector<double> powers(count);
  for (int i = 0; i < count; ++i) {
    amplitudes[i] =
        std::accumulate(harmonics[i].subints.begin(), harmonics[i].subints.end(), Complex());
    powers[i] = std::norm(amplitudes[i]);
  }
  std::vector<double> scales(count);
  for (int i = 0; i < count; ++i) {
    const double limit = power_limit(powers.data(), count, i);
    scales[i] = powers[i] > limit ? std::sqrt(limit / powers[i]) : 1.0;
    amplitudes[i] *= scales[i];
  }
  const GaussianPulse pulse = fit_gaussian_pulse(amplitudes, width);

  const auto weights = pulse_weights(pulse.width).first(std::min(count, harmonics_of(pulse.width)));
  const double squares = std::inner_product(weights.begin(), weights.end(), weights.begin(), 0.0);
  std::vector<std::complex<double>> filter(weights.size());
  std::vector<double> shares(weights.size());
  for (std::size_t i = 0; i < weights.size(); ++i) {
    shares[i] = weights[i] * weights[i] / squares;
    filter[i] = std::polar(scales[i] * std::sqrt(2.0 * shares[i]),
                           2.0 * std::numbers::pi * static_cast<double>(i + 1) * pulse.phase_turns);
  }
  const double snr = allow_for_noise_level(steady_snr(harmonics, filter),
                                           raised_level(harmonics, beside, shares), shares, r);
  return allow_for_skewness(snr, harmonics, filter, duty_cycle_of(width));
}

}  // namespace stretto
