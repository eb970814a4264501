// What a probe is at a point with jerk. The phase that it takes out gains w times jerk_turns(), and
// it reads as many bins as that sweep needs.
#pragma once

#include "stretto/probe.hpp"

namespace stretto {

/// The phase of a signal of w = 1, at the fraction u of the observation.
constexpr double jerk_turns(double u) {
  return u * (u - 0.5) * (u - 1.0) / 6.0;
}

/// The point without jerk that strays as far from r. A probe reads its bins() from its first_bin().
constexpr ProbePoint of_equal_sweep(const ProbePoint& point) {
  return {point.r, (point.z < 0 ? -point.z : point.z) + (point.w < 0 ? -point.w : point.w) / 6.0};
}

}  // namespace stretto
