// Finds the maximum of a signal's power near an interpolated point.
#pragma once

#include <span>

#include "stretto/accel/fourier_interpolator.hpp"

namespace stretto {

/// interpolated[k - 1] was evaluated at k times one (r, z, w). Returns the step from that point to
/// the nearest maximum of the summed powers, each divided by its local power. w moves if `jerk`.
RzwPoint maximise_power(std::span<const InterpolatedPoint> interpolated, bool jerk);

/// The middle of a subint, as a fraction of the observation.
constexpr double subint_time(int subint) {
  return (subint + 0.5) / kInterpolationSubints;
}

}  // namespace stretto
