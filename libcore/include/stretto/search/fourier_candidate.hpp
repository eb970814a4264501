// A periodic signal as a search in the Fourier domain measures it. r, z and w are means over the
// observation, of length T: the frequency times T, its first derivative times T^2 and its second
// times T^3.
#pragma once

#include <cmath>
#include <numbers>
#include <optional>
#include <vector>

#include "stretto/timing/orbit.hpp"

namespace stretto {

/// One harmonic at its refined position. Errors are one standard deviation, from Ransom, Eikenberry
/// and Middleditch (2002). They are infinite where there is no power to measure.
struct HarmonicFit {
  double r = 0.0;
  double z = 0.0;
  double w = 0.0;
  double raw_power = 0.0;
  double local_power = 0.0;  ///< The noise nearby; the number of counts for photon data.
  double power = 0.0;        ///< raw_power / local_power.
  double phase_rad = 0.0;    ///< At the start, in (0, 2 pi].
  double centroid = 0.0;     ///< The signal's mean time, as a fraction of T.
  double purity = 0.0;       ///< Its duration, as a fraction of T: 1 if it is steady.

  double power_error() const { return std::sqrt(2.0 * power); }
  double phase_error_rad() const { return 1.0 / std::sqrt(2.0 * power); }
  double centroid_error() const { return 1.0 / std::sqrt(24.0 * power); }
  double purity_error() const { return 1.0 / (purity * std::sqrt(10.0 * power)); }
  double r_error() const { return 3.0 / (std::numbers::pi * purity * std::sqrt(6.0 * power)); }
  double z_error() const {
    return 3.0 * std::sqrt(10.0) / (std::numbers::pi * purity * purity * std::sqrt(power));
  }
};

/// r, z and w are those of the fundamental. Refinement does not change them, `power` or `sigma`.
struct FourierCandidate {
  double r = 0.0;
  double z = 0.0;
  double w = 0.0;
  int harmonics = 0;
  double power = 0.0;  ///< Summed over harmonics.
  double sigma = 0.0;  ///< Of that power, corrected for the trials in one spectrum.
  double coherent_power = 0.0;
  std::vector<HarmonicFit> fits;  ///< [k - 1]; empty before refinement.

  /// A coherent search scores it by a matched filter (gaussian_pulse.hpp), and takes `sigma` from
  /// that. Both are 0 for other searches.
  double snr = 0.0;
  double duty_cycle = 0.0;

  /// If it was found with an orbit taken out. z and w include the orbit's share.
  std::optional<Orbit> orbit = {};
  int trial = 0;  ///< While a resampling search runs: the trial whose spectrum holds the peak.

  bool is_coherent() const { return duty_cycle > 0.0; }
  /// The grid's steps, at the fundamental.
  double r_error() const { return 0.5 / harmonics; }
  double z_error() const { return 2.0 / harmonics; }
  double w_error() const { return 20.0 / harmonics; }
};

// These two are means over a series of `duration_s`. Both are positive for a rising frequency.

constexpr double fdot_hz_s(const FourierCandidate& candidate, double duration_s) {
  return candidate.z / (duration_s * duration_s);
}

constexpr double acceleration_m_s2(const FourierCandidate& candidate, double duration_s) {
  return kSpeedOfLight_m_s * candidate.z / (candidate.r * duration_s);
}

}  // namespace stretto
