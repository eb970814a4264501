// How many of a row of trials have independent noise.
#pragma once

#include "stretto/base/types.hpp"

namespace stretto {

/// The fraction of `points` along an axis that are independent. One step adds phase of this
/// variance, in rad^2. `depth` is a peak's power, or half the square of its S/N. The peak is
/// modelled as a parabola with a random slope, and is counted at the point nearest its top.
double independent_share(double points, double depth, double step_variance);

/// Evenly spaced trials (of DM or acceleration) on the same data. Each shifts the samples a little
/// further in time, so their noise is correlated at frequencies that one step hardly affects.
struct RelatedTrials {
  Index count = 1;
  double step_s = 0.0;         ///< The standard deviation, over all samples, of one step's shift.
  double sample_time_s = 0.0;  ///< Shifts are rounded to this.

  /// How many are independent, for a peak whose harmonics have this root mean square frequency.
  double independent(double frequency_hz, double depth) const;
};

/// `sweep_s_per_dm` is the delay across the band for a DM of 1.
RelatedTrials dm_trials(Index count, double dm_step, double sweep_s_per_dm, double sample_time_s);

}  // namespace stretto
