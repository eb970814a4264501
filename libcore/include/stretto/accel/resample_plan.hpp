// The science of the time-domain acceleration search (Johnston and Kulkarni 1991).
//
// A source of acceleration a is steady in a series that is read ahead by a t (T - t) / 2c at time
// t. Trial j reads j samples ahead at the middle, so trials are 8 c dt / T^2 apart, and a signal at
// r in trial j has z = 8 j r / N.
#pragma once

#include "stretto/accel/accel_plan.hpp"

namespace stretto {

/// This many samples, from a multiple of it, are read ahead by the same time.
inline constexpr int kResampleRun = 16;

/// The amplitude at k + 1/2 is the sum over t of half_bin_weight(t) (X_(k - t) - X_(k + 1 + t)).
/// They are the eight largest terms of the exact sum, scaled to leave the noise as it is, and keep
/// 95% of a signal's power.
inline constexpr int kHalfBinReach = 4;
constexpr float half_bin_weight(int t) {
  return 0.65329643F / static_cast<float>(2 * t + 1);
}

/// How far the trials of one length of series read ahead.
class ResampleShifts {
 public:
  explicit constexpr ResampleShifts(Index samples)
      : samples_(samples),
        scale_(16.0 * kPastRounding /
               (static_cast<double>(samples) * static_cast<double>(samples))) {}

  /// In half samples: 8 trial m (N - m) / N^2 at the run's middle m. Halves round away from zero.
  /// It has only products, which every processor rounds alike, and never leads outside the series.
  constexpr Index at(Index trial, Index run) const {
    const Index middle = run * kResampleRun + kResampleRun / 2;
    const auto twice = static_cast<Index>(static_cast<double>(middle * (samples_ - middle)) *
                                          (static_cast<double>(trial) * scale_));
    return (twice + (twice < 0 ? -1 : 1)) / 2;
  }

 private:
  /// Keeps an exact half from being rounded to just under one.
  static constexpr double kPastRounding = 1.0 + 0x1p-49;

  Index samples_;
  double scale_;
};

/// The normalised spectrum of `search` is that of a series of N = samples() values, which also
/// gives the series x at every half sample. Whitening and zapping thus happen once, where
/// interference is still narrow. A trial's spectrum X is the transform of
///
///     y_n = x(n + ResampleShifts::at(trial, n / kResampleRun) / 2)
///
/// with bin 0 and those outside it taken as 0. Its powers at whole and half bins are summed as
/// AccelPlan has it, and a Peak's z_index is its trial.
struct ResamplePlan {
  const AccelPlan& search;

  Index samples() const { return 2 * search.spectrum.bins.end; }
  Range trials() const { return search.resample_trials; }
  /// z / r for each step from trial 0.
  double drift_per_trial() const { return 8.0 / static_cast<double>(samples()); }
  double step_m_s2() const;
};

/// The trials that come within half a step of every acceleration in `range`. Throws InputError if
/// the velocity would change by more than a twentieth of that of light.
Range plan_resample_trials(const ResamplePlan& plan, const AccelerationRange& range);

}  // namespace stretto
