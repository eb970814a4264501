// A pulsar's rotational phase as a cubic in time, given as a frequency or as a period.
#pragma once

#include "stretto/timing/barycentre.hpp"

namespace stretto {

struct SpinPeriod {
  double period_s = 0.0;
  double pdot = 0.0;
  double pddot_s = 0.0;  ///< In s/s^2.
};

/// The frequency and its derivatives at time 0.
struct Spin {
  double freq_hz = 0.0;
  double fdot_hz_s = 0.0;
  double fddot_hz_s2 = 0.0;

  /// As in PRESTO, a second derivative of 0 stays 0 in both directions.
  static Spin from_period(const SpinPeriod& period);
  SpinPeriod period() const;

  double turns(double time_s) const {
    return time_s * (freq_hz + time_s * (fdot_hz_s / 2.0 + time_s * fddot_hz_s2 / 6.0));
  }
  /// The same rotation, with time counted from `time_s`.
  Spin at(double time_s) const {
    return {freq_hz + time_s * (fdot_hz_s + time_s * fddot_hz_s2 / 2.0),
            fdot_hz_s + time_s * fddot_hz_s2, fddot_hz_s2};
  }
  Spin scaled(double factor) const {
    return {factor * freq_hz, factor * fdot_hz_s, factor * fddot_hz_s2};
  }
  /// The extremes of the frequency between time 0 and `duration_s`.
  double lowest_freq_hz(double duration_s) const;
  double highest_freq_hz(double duration_s) const;
};

/// The time that has passed at the barycentre when `time_s` has passed since the track's start.
double barycentric_time_s(const BarycentricTrack& track, double time_s);

/// Fits a cubic, by least squares, to the phase that a telescope sees of `barycentric` during
/// `duration_s`. Both spins count time from `start_s` into the track.
Spin seen_from_site(const Spin& barycentric, const BarycentricTrack& track, double start_s,
                    double duration_s);

}  // namespace stretto
