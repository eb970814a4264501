// When a signal was seen, and how its phase advanced in that time.
#pragma once

#include <optional>

#include "stretto/base/observation.hpp"
#include "stretto/timing/orbit.hpp"

namespace stretto {

/// A stretch of time. Its epoch and frame are unknown if it was read from a file that lacks them.
struct Stretch {
  double start_s = 0.0;  ///< From the epoch.
  double end_s = 0.0;
  std::optional<Mjd> epoch = {};  ///< The first sample of the series.
  std::optional<bool> barycentric = {};

  double duration_s() const { return end_s - start_s; }
};

/// The rotation of a source during a Stretch: a cubic in time, perhaps seen through an orbit.
struct PhaseModel {
  /// The frequency and its derivatives as they are seen, averaged over the stretch. Searches
  /// measure these, because their errors are independent. They include the orbit's share.
  Spin mean;
  std::optional<Orbit> orbit = {};  ///< Its time 0 is the start of the stretch.

  /// The inverse of at_start().
  static PhaseModel from_start(const Spin& start, double duration_s,
                               const std::optional<Orbit>& orbit = {});

  double period_s() const { return 1.0 / mean.freq_hz; }
  /// Positive for a rising frequency.
  double acceleration_m_s2() const { return kSpeedOfLight_m_s * mean.fdot_hz_s / mean.freq_hz; }
  /// The rotation in the pulsar's own time, counted from the start of a stretch of this length.
  Spin at_start(double duration_s) const;
  /// The frequency that is seen at a time from the start.
  double freq_hz_at(double time_s, double duration_s) const;
};

}  // namespace stretto
