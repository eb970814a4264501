// The plan of the time-domain acceleration search (Johnston and Kulkarni 1991).
//
// A source of acceleration a has a constant frequency if its series is read a t (T - t) / 2c ahead
// at time t. Trial j reads j samples ahead at the middle, so trials are 8 c dt / T^2 apart, and a
// signal at r in trial j has z = 8 j r / N. With a bank of orbits, trial j reads ahead by the
// OrbitalShift of template j.
#pragma once

#include <span>
#include <vector>

#include "stretto/accel/accel_plan.hpp"
#include "stretto/search/fourier_candidate.hpp"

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

/// The same for a bank of orbits. It interpolates a table, so no sample needs Kepler's equation.
class OrbitShifts {
 public:
  /// `knots` is ResamplePlan::orbit_knots(), in the memory of the processor that calls at().
  constexpr OrbitShifts(const double* knots, Index intervals, Index samples)
      : knots_(knots),
        intervals_(intervals),
        intervals_per_sample_(static_cast<double>(intervals) / static_cast<double>(samples)) {}

  /// The knots reach one interval beyond each end of the series.
  static constexpr Index kExtraKnots = 3;

  /// The shift in half samples at the run's middle, from the cubic through the four nearest knots.
  constexpr Index at(Index trial, Index run) const {
    const Index middle = run * kResampleRun + kResampleRun / 2;
    const double place = static_cast<double>(middle) * intervals_per_sample_;
    const auto whole = static_cast<Index>(place);
    const Index interval = whole < intervals_ ? whole : intervals_ - 1;
    const double u = place - static_cast<double>(interval);
    const double* y = knots_ + trial * (intervals_ + kExtraKnots) + interval;
    const double third = (y[3] - y[0] - 3.0 * (y[2] - y[1])) * (1.0 / 6.0);
    const double second = 0.5 * (y[0] + y[2]) - y[1];
    const double shift = y[1] + u * (y[2] - y[1] + (u - 1.0) * (second + (u + 1.0) * third));
    return static_cast<Index>(shift + (shift < 0.0 ? -0.5 : 0.5));
  }

 private:
  const double* knots_;
  Index intervals_;
  double intervals_per_sample_;
};

/// The normalised spectrum of `search` defines a series x of N = samples() values, and interpolates
/// it at every half sample. Whitening and zapping thus happen once, before resampling smears the
/// interference. A trial's spectrum X is the transform of
///
///     y_n = x(n + shifts.at(trial, n / kResampleRun) / 2)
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

  /// The intervals between knots that keep every orbit's shift within a twentieth of a sample.
  Index orbit_intervals() const;
  /// [trial][knot], in half samples. It is empty without a bank.
  std::vector<double> orbit_knots() const;
  Index orbit_knot_count() const;
  /// `knots` may be a copy on a device.
  OrbitShifts orbit_shifts(std::span<const double> knots) const {
    return {knots.data(), std::ssize(knots) / trials().size() - OrbitShifts::kExtraKnots,
            samples()};
  }

  /// Gives a candidate of a trial's spectrum the motion that the trial took out.
  void add_motion(int trial, FourierCandidate& candidate) const;
};

/// Returns the trials that come within half a step of every acceleration in `range`. Throws
/// InputError if the velocity would change by more than 0.05 c.
Range plan_resample_trials(const ResamplePlan& plan, const AccelerationRange& range);

}  // namespace stretto
