// The chance that a peak of noise passes the tests of sifting.hpp.
#pragma once

#include "stretto/accel/noise_model.hpp"

namespace stretto {

/// For the peaks of one stage of a search, by their normalised power.
class NoiseSurvival {
 public:
  /// How much of each harmonic's power a peak still has some trial DMs away.
  struct Retention {
    double mean = 1.0;  ///< Over the harmonics.
    double variance = 0.0;
  };

  /// `threshold` is the power from which the search itself reports a peak. One series has
  /// `peaks_per_bin` of them, in bins of the fundamental.
  NoiseSurvival(const SiftCuts& settings, const RelatedTrials& dms, int harmonics, double threshold,
                double peaks_per_bin);

  /// At the farthest trial that must be a hit, if the highest harmonic is at `frequency_hz`.
  Retention retention(double frequency_hz) const;
  /// That of having enough hits. `level` is the peak's estimated noise level over the true one.
  double with_hits(double power, double level, const Retention& retention) const;
  /// That of passing the rest, but for the tests of period and of low DM.
  double other_tests(double power) const;

 private:
  double alone(double power) const;

  RelatedTrials dms_;
  int harmonics_;
  int min_hits_;
  double min_harmonic_power_;
  double min_power_;  // Summed, for min_sigma.
  double threshold_;
  double hit_alone_ = 1.0;
  double by_coincidence_ = 0.0;  // The chance that unrelated peaks supply the hits.
};

}  // namespace stretto
