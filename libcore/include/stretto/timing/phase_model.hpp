// When a signal was seen, and how its phase advanced in that time.
#pragma once

#include <optional>

#include "stretto/base/observation.hpp"
#include "stretto/timing/spin.hpp"

namespace stretto {

/// A stretch of time. Its epoch and frame are unknown if it was read from a file that lacks them.
struct Stretch {
  double start_s = 0.0;  ///< From the epoch.
  double end_s = 0.0;
  std::optional<Mjd> epoch = {};  ///< The first sample of the series.
  std::optional<bool> barycentric = {};

  double duration_s() const { return end_s - start_s; }
};

/// The rotation of a source during a Stretch: a cubic in time.
struct PhaseModel {
  /// The frequency and its derivatives, averaged over the stretch. Searches measure these, because
  /// their errors are independent.
  Spin mean;

  /// The inverse of at_start().
  static PhaseModel from_start(const Spin& start, double duration_s) {
    return {{start.turns(duration_s) / duration_s, start.at(duration_s / 2.0).fdot_hz_s,
             start.fddot_hz_s2}};
  }

  double period_s() const { return 1.0 / mean.freq_hz; }
  /// Positive for a rising frequency.
  double acceleration_m_s2() const { return kSpeedOfLight_m_s * mean.fdot_hz_s / mean.freq_hz; }
  /// The same rotation, with time counted from the start of a stretch of this length.
  Spin at_start(double duration_s) const {
    return {
        mean.freq_hz - duration_s * (mean.fdot_hz_s / 2.0 - duration_s * mean.fddot_hz_s2 / 12.0),
        mean.fdot_hz_s - duration_s * mean.fddot_hz_s2 / 2.0, mean.fddot_hz_s2};
  }
};

}  // namespace stretto
