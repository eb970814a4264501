// The probability that a noise peak passes the tests of sifting.hpp.
#pragma once

#include "stretto/accel/noise_model.hpp"

namespace stretto {

/// Models the peaks of one harmonic level, as a function of their normalised power.
class NoiseSurvival {
 public:
  /// The fraction of each harmonic's power that a peak keeps some trial DMs away.
  struct Retention {
    double mean = 1.0;  ///< Over the harmonics.
    double variance = 0.0;
  };

  /// `threshold` is the power at which the search reports a peak. One series has `peaks_per_bin`
  /// such peaks per bin of the fundamental.
  NoiseSurvival(const SiftCuts& settings, const RelatedTrials& dms, int harmonics, double threshold,
                double peaks_per_bin);

  /// The retention at the farthest trial that must be a hit, for a top harmonic at `frequency_hz`.
  Retention retention(double frequency_hz) const;
  /// The probability of min_hits hits. `level` is the estimated noise level over the true one.
  double with_hits(double power, double level, const Retention& retention) const;
  /// The probability of passing the other tests, except those of period and of low DM.
  double other_tests(double power) const;

 private:
  double passes_power_tests(double power) const;

  RelatedTrials dms_;
  int harmonics_;
  int min_hits_;
  double min_harmonic_power_;
  double min_power_;  // The summed power that reaches min_sigma.
  double threshold_;
  double hit_passes_ = 1.0;
  double by_coincidence_ = 0.0;  // The probability that unrelated peaks supply the hits.
};

}  // namespace stretto
