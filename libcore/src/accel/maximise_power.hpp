// Finds where, close to a probed point, a signal's power is highest.
#pragma once

#include <span>

#include "stretto/accel/fourier_interpolator.hpp"

namespace stretto {

struct ClimbStep {
  double r = 0.0;
  double z = 0.0;
  double w = 0.0;
};

/// `probes` [k - 1] were taken at k times one (r, z, w). Returns the step from that point to the
/// nearest maximum of the sum of their powers, each over its local power. Without `jerk`, w stays.
ClimbStep maximise_power(std::span<const InterpolatedPoint> probes, bool jerk);

/// The middle of a part of a probe, as a fraction of the observation.
constexpr double part_time(int part) {
  return (part + 0.5) / kInterpolationSubints;
}

}  // namespace stretto
