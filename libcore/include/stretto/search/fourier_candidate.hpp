// A periodic signal as a search in the Fourier domain measures it. r, z and w are means over the
// observation, of length T: the frequency times T, its first derivative times T^2 and its second
// times T^3.
#pragma once

#include <vector>

#include "stretto/base/observation.hpp"

namespace stretto {

/// One harmonic at its refined position. Errors are one standard deviation, and infinite where
/// there is no power to measure.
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

  double power_error() const;
  double phase_error_rad() const;
  double centroid_error() const;
  double purity_error() const;
  double r_error() const;
  double z_error() const;
};

/// r, z and w are those of the fundamental. With power and sigma they stay on the grid.
struct FourierCandidate {
  double r = 0.0;
  double z = 0.0;
  double w = 0.0;
  int harmonics = 0;
  double power = 0.0;  ///< Summed over harmonics.
  double sigma = 0.0;  ///< Of that power, corrected for the trials in one spectrum.
  double coherent_power = 0.0;
  std::vector<HarmonicFit> fits;  ///< [k - 1]; empty before refinement.

  /// The grid's steps, at the fundamental.
  double r_error() const { return 0.5 / harmonics; }
  double z_error() const { return 2.0 / harmonics; }
  double w_error() const { return 20.0 / harmonics; }
};

// A candidate's means over a series of some duration. Both are positive for a rising frequency.

constexpr double fdot_hz_s(const FourierCandidate& candidate, double duration_s) {
  return candidate.z / (duration_s * duration_s);
}

constexpr double acceleration_m_s2(const FourierCandidate& candidate, double duration_s) {
  return kSpeedOfLight_m_s * candidate.z / (candidate.r * duration_s);
}

}  // namespace stretto
