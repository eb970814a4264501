// The backend stage that tries the matched filters of gaussian_pulse.hpp around many peaks.
#pragma once

#include <span>

#include "stretto/accel/fourier_interpolator.hpp"

namespace stretto {

/// Points around a fundamental: `reach` steps each way on each axis whose step is not 0.
struct PulseGrid {
  RzwPoint centre;
  int harmonics = 1;  ///< At most kMaxPulseHarmonics.
  RzwPoint step = {};
  int reach = 0;

  constexpr int side(double own_step) const { return own_step > 0.0 ? 2 * reach + 1 : 1; }
  constexpr int points() const { return side(step.r) * side(step.z) * side(step.w); }
  /// r varies fastest, and w slowest. A step in w comes with the change of r that best offsets it.
  constexpr RzwPoint offset(int point) const {
    const auto take = [&](double own_step) {
      const int count = side(own_step);
      const int steps = point % count - count / 2;
      point /= count;
      return steps * own_step;
    };
    const RzwPoint own{take(step.r), take(step.z), take(step.w)};
    return {own.r + own.w / 60.0, own.z, own.w};
  }
  constexpr RzwPoint harmonic(int k) const { return {k * centre.r, k * centre.z, k * centre.w}; }
};

/// The phase that an offset adds to the fundamental, in the middle of one subint.
constexpr double offset_turns(const RzwPoint& offset, int subint) {
  const double u = (subint + 0.5) / kInterpolationSubints;
  return offset.r * (u - 0.5) + 0.5 * offset.z * (u * (u - 1.0) + 1.0 / 6.0) +
         offset.w * jerk_turns(u);
}

struct PulseScore {
  float snr = 0.0F;
  int point = 0;
  int width = 0;
};

/// At a point of a grid, a_k is the sum of the subints of InterpolatedPoint at harmonic(k), each
/// times exp(-2 pi i k offset_turns()), and then scaled down to its power_limit(). A grid's score
/// is the best over its points, widths_for() its harmonics, and phases_for() those of each width.
class PulseScorer : public Stage {
 public:
  struct Spec {};
  static constexpr bool kHasFootprint = true;

  /// `spectrum` is one whitened row.
  virtual void run(DeviceRows<const Complex> spectrum, std::span<const PulseGrid> grids,
                   std::span<PulseScore> scores) = 0;
};

}  // namespace stretto
