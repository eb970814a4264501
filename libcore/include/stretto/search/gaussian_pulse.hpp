// The matched filter behind coherent scores: a Gaussian pulse of any phase and width.
//
// Let a_k be the complex amplitude of harmonic k, whose noise has a power of 1, and g_k the weights
// of a pulse. The filter's S/N at a phase of p turns is
//
//     sqrt(2 / sum of g_k^2) * sum of g_k Re(a_k exp(2 pi i k p))
//
// In noise, that is a unit Gaussian.
#pragma once

#include <complex>
#include <span>
#include <vector>

namespace stretto {

/// The number of widths. Each is two thirds of the one before, so a pulse loses at most 1%.
inline constexpr int kDutyCycles = 15;

/// The full width at half height, in turns: from 0.5 down to 0.0017.
constexpr double duty_cycle_of(int width) {
  double duty = 0.5;
  for (int i = 0; i < width; ++i) {
    duty /= 1.5;
  }
  return duty;
}

/// g_k is exp(-kGaussianRate (k duty)^2).
inline constexpr double kGaussianRate = 3.5597;

/// The harmonics that hold all but 0.3% of a pulse's power.
constexpr int harmonics_of(int width) {
  return static_cast<int>(0.8 / duty_cycle_of(width)) + 1;
}
inline constexpr int kMaxPulseHarmonics = harmonics_of(kDutyCycles - 1);

/// The widths worth trying on this many harmonics. Narrower pulses look like the last of them.
constexpr int widths_for(int harmonics) {
  int widths = 1;
  double own = 0.8 / duty_cycle_of(0);  // The last width's harmonics, before they are rounded up.
  while (widths < kDutyCycles && own < 2 * harmonics - 1) {
    own *= 1.5;
    ++widths;
  }
  return widths;
}

/// The number of evenly spaced phases at which a filter of this many harmonics is tried.
constexpr int phases_for(int harmonics) {
  int phases = 32;
  while (phases < 4 * harmonics) {
    phases *= 2;
  }
  return phases;
}

/// A harmonic far above its neighbours is some other signal's line. This is the most power that
/// harmonic `index` + 1 may count for. The fundamental has no limit, since it may be a sinusoid.
template <class Real>
constexpr Real power_limit(const Real* powers, int count, int index) {
  Real limit = index == 0 ? powers[0] : Real{10};
  for (int i = index < 2 ? 0 : index - 2; i <= index + 2 && i < count; ++i) {
    limit = i != index && 4 * powers[i] > limit ? 4 * powers[i] : limit;
  }
  return limit;
}

/// [k - 1]: g_k, for harmonics_of(width) harmonics.
std::span<const double> pulse_weights(int width);

struct GaussianPulse {
  double snr = 0.0;
  int width = 0;
  double phase_turns = 0.0;
};

/// The sum over k of Re(harmonics[k - 1] exp(2 pi i k p)), at phases_for() evenly spaced phases p.
std::vector<double> profile_of(std::span<const std::complex<double>> harmonics);

/// The best phase for one width. `harmonics` is [k - 1], and not empty.
GaussianPulse fit_gaussian_pulse(std::span<const std::complex<double>> harmonics, int width);
/// The best phase and width.
GaussianPulse fit_gaussian_pulse(std::span<const std::complex<double>> harmonics);

}  // namespace stretto
