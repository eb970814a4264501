// The time-domain acceleration search, sample by sample.
#pragma once

#include "reference/base/types.hpp"

namespace reference {

class Resampled {
 public:
  /// Trial j reads j samples ahead at the middle of the series.
  Resampled(const Spectrum& normalised, Interval trials);

  /// The spectrum of one resampled series. Bin 0 is set to 0.
  const Spectrum& spectrum(Index trial) const { return spectra_.at(trial - first_trial_); }

  /// [trial - trials.begin]: the sum of the powers at the half bins nearest to
  /// half_bin k / harmonics, for k = 1 ... harmonics.
  Series harmonic_sums(Index half_bin, int harmonics) const;

 private:
  Index first_trial_;
  std::vector<Spectrum> spectra_;
  std::vector<Series> powers_;  // [trial][half_bin]
};

}  // namespace reference
