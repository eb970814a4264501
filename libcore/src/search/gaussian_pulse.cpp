#include "stretto/search/gaussian_pulse.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numbers>
#include <vector>

#include "base/profile_harmonics.hpp"
#include "stretto/base/phasor.hpp"

namespace stretto {
namespace {

constexpr double kTwoPi = 2.0 * std::numbers::pi;

const ProfileHarmonics& transform_of(int phases) {
  static const std::map<int, ProfileHarmonics> transforms = [] {
    std::map<int, ProfileHarmonics> all;
    for (int size = phases_for(1); size <= phases_for(kMaxPulseHarmonics); size *= 2) {
      all.emplace(size, size);
    }
    return all;
  }();
  return transforms.at(phases);
}

/// A profile's value at one phase, and its first two derivatives in radians.
std::array<double, 3> profile_at(std::span<const std::complex<double>> harmonics, double turns) {
  const std::complex<double> turn = phasor(turns);
  std::complex<double> turned = 1.0;
  std::array<double, 3> sums{};
  double k = 0.0;
  for (const std::complex<double> harmonic : harmonics) {
    turned *= turn;
    ++k;
    const std::complex<double> term = harmonic * turned;
    sums = {sums[0] + term.real(), sums[1] - k * term.imag(), sums[2] - k * k * term.real()};
  }
  return sums;
}

}  // namespace

std::span<const double> pulse_weights(int width) {
  static const auto tables = [] {
    std::array<std::vector<double>, kDutyCycles> all;
    for (int own = 0; own < kDutyCycles; ++own) {
      for (int k = 1; k <= harmonics_of(own); ++k) {
        all[own].push_back(std::exp(-kGaussianRate * std::pow(k * duty_cycle_of(own), 2)));
      }
    }
    return all;
  }();
  return tables.at(width);
}

std::vector<double> profile_of(std::span<const std::complex<double>> harmonics) {
  return transform_of(phases_for(static_cast<int>(harmonics.size()))).profile(harmonics);
}

GaussianPulse fit_gaussian_pulse(std::span<const std::complex<double>> harmonics, int width) {
  const std::span<const double> weights = pulse_weights(width);
  std::vector<std::complex<double>> filtered(std::min(harmonics.size(), weights.size()));
  double squares = 0.0;
  for (std::size_t i = 0; i < filtered.size(); ++i) {
    filtered[i] = weights[i] * harmonics[i];
    squares += weights[i] * weights[i];
  }
  const int phases = phases_for(static_cast<int>(filtered.size()));
  const std::vector<double> profile = profile_of(filtered);
  double turns = static_cast<double>(std::ranges::max_element(profile) - profile.begin()) / phases;
  // Two steps of Newton's method find the peak between the grid's phases.
  for (int step = 0; step < 2; ++step) {
    if (const auto [value, slope, bend] = profile_at(filtered, turns); bend < 0.0) {
      turns -= std::clamp(slope / bend / kTwoPi, -0.5 / phases, 0.5 / phases);
    }
  }
  return {std::sqrt(2.0 / squares) * profile_at(filtered, turns)[0], width, turns};
}

GaussianPulse fit_gaussian_pulse(std::span<const std::complex<double>> harmonics) {
  GaussianPulse best;
  for (int width = 0; width < widths_for(static_cast<int>(harmonics.size())); ++width) {
    if (const GaussianPulse pulse = fit_gaussian_pulse(harmonics, width); pulse.snr > best.snr) {
      best = pulse;
    }
  }
  return best;
}

}  // namespace stretto
