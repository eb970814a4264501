// A pulsar's Keplerian orbit, as the delay that it adds to the pulses.
#pragma once

#include "stretto/timing/spin.hpp"

namespace stretto {

/// G / c^3 times the mass of the Sun.
inline constexpr double kSolarMass_s = 4.925490947e-6;

/// Solves Kepler's equation. The result has as many whole turns as `mean_anomaly_rad`.
double eccentric_anomaly_rad(double mean_anomaly_rad, double eccentricity);

/// Times are the pulsar's own, from the pulse that arrives at the observer's time 0.
struct Orbit {
  double period_s = 0.0;
  double radius_s = 0.0;      ///< a sin i / c.
  double periastron_s = 0.0;  ///< For a circular orbit, the time of the ascending node.
  double eccentricity = 0.0;
  double periastron_rad = 0.0;  ///< The longitude of periastron.

  /// How much later a pulse that leaves at this time arrives, than if it left the centre of mass.
  double delay_s(double time_s) const;
  /// When the pulse that arrives at `seen_s` left.
  double pulsar_time_s(double seen_s) const;
  /// An upper bound on the line-of-sight v / c.
  double top_speed() const;
  /// Whether it is an ellipse, at under a tenth of the speed of light.
  bool is_possible() const;
  /// The same orbit, with time counted from the pulse that leaves at `time_s`.
  Orbit from(double time_s) const;
};

/// A series that is read at(t) ahead at each time t has an orbit taken out, and keeps its length.
/// The pulsar then has a steady frequency: the mean of the one that was seen.
class OrbitalShift {
 public:
  OrbitalShift(const Orbit& orbit, double duration_s);

  /// It is 0 at both ends of the series.
  double at(double time_s) const;
  /// The pulsar's seconds in one of the observer's, on average.
  double rate() const { return rate_; }
  /// The derivatives of the cubic that follows the orbit, for a signal of this mean frequency.
  Spin drift(double freq_hz) const;

 private:
  Orbit orbit_;
  double duration_s_;
  double rate_;
};

}  // namespace stretto
