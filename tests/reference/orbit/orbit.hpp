// A Keplerian orbit, solved by bisection.
#pragma once

namespace reference {

/// In the terms of a bank's file: the mean anomaly is rate t - phase.
struct Orbit {
  double rate = 0.0;
  double radius = 0.0;
  double phase = 0.0;
  double omega = 0.0;
  double eccentricity = 0.0;

  /// When the pulse that leaves at `time` arrives, if that of time 0 arrives at 0.
  double arrival(double time) const;
  double departure(double arrival_time) const;
};

}  // namespace reference
