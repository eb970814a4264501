// How many single pulses Gaussian noise gives.
#pragma once

#include <span>
#include <vector>

#include "stretto/single_pulse/pulse_plan.hpp"

namespace stretto {

class PulseNoise {
 public:
  /// Adds the trials of one plan's series, at all these DMs.
  void add(const PulsePlan& plan, std::span<const double> rising_dms, double sweep_s_per_dm);

  /// The mean number of candidates with at least this S/N.
  double count(double snr) const;

 private:
  /// The trials of one width.
  struct Boxcars {
    double width;    // In samples of its rung, like the rest.
    double samples;  // Of one series.
    double dms;
    double sweep_step;  // From one DM to the next.
    double noise_samples;
  };

  std::vector<Boxcars> boxcars_;
};

}  // namespace stretto
