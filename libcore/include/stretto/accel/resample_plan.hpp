// The plan of the time-domain acceleration search (Johnston and Kulkarni 1991).
//
// A source of acceleration a has a constant frequency if its series is read a t (T - t) / 2c ahead
// at time t. Trial j reads j samples ahead at the middle, so trials are 8 c dt / T^2 apart, and a
// signal at r in trial j has z = 8 j r / N.
#pragma once

#include "stretto/accel/accel_plan.hpp"

namespace stretto {

/// A run of this many samples, starting at a multiple of it, shares one shift.
inline constexpr int kResampleRun = 16;

/// The amplitude at k + 1/2 is the sum over t of half_bin_weight(t) (X_(k - t) - X_(k + 1 + t)).
/// These are the eight largest terms of the exact sum. They are scaled to preserve the noise power,
/// and keep 95% of a signal's power.
inline constexpr int kHalfBinReach = 4;
constexpr float half_bin_weight(int t) {
  return 0.65329643F / static_cast<float>(2 * t + 1);
}

/// The shifts by which each trial reads ahead, for one length of series.
class ResampleShifts {
 public:
  explicit constexpr ResampleShifts(Index samples)
      : samples_(samples),
        scale_(16.0 * kPastRounding /
               (static_cast<double>(samples) * static_cast<double>(samples))) {}

  /// The shift in half samples: 8 trial m (N - m) / N^2, where m is the run's middle. Halves round
  /// away from zero. It never leaves the series. Products alone round alike on all processors.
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

/// The normalised spectrum of `search` defines a series x of N = samples() values, and interpolates
/// it at every half sample. Whitening and zapping thus happen once, before resampling smears the
/// interference. A trial's spectrum X is the transform of
///
///     y_n = x(n + ResampleShifts::at(trial, n / kResampleRun) / 2)
///
/// with bin 0 and bins outside the spectrum taken as 0. Its powers at whole and half bins are
/// summed as in AccelPlan, and a Peak's z_index holds its trial.
struct ResamplePlan {
  const AccelPlan& search;

  Index samples() const { return 2 * search.spectrum.bins.end; }
  Range trials() const { return search.resample_trials; }
  /// The change in z / r from one trial to the next.
  double drift_per_trial() const { return 8.0 / static_cast<double>(samples()); }
  double step_m_s2() const;
};

/// Returns the trials that come within half a step of every acceleration in `range`. Throws
/// InputError if the velocity would change by more than 0.05 c.
Range plan_resample_trials(const ResamplePlan& plan, const AccelerationRange& range);

}  // namespace stretto
