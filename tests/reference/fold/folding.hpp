// Folding, and the search over a fold, by direct sums.
#pragma once

#include "reference/base/types.hpp"

namespace reference {

struct Rotation {
  double phase = 0.0;
  double f = 0.0;
  double fdot = 0.0;
  double fddot = 0.0;
};

/// The sum of some channels over `samples`, each advanced to the last by whole samples.
Series align_channels(const std::vector<Series>& channels, const Series& freq_mhz, Interval own,
                      double dm, double sample_time_s, Interval samples);

/// One subint's profile. Each sample, less the mean, is shared among the bins that it overlaps, and
/// the total is then spread evenly. `series` starts `first` samples after time 0.
Series fold_subint(const Series& series, Index first, double sample_time_s,
                   const Rotation& rotation, int bins);

/// The sum over bins of the squared sum of profiles[subint][subband], with each sub-band moved
/// earlier by its lag, and the subint at fraction x of the time later by a x + b x^2 + c x^3 bins.
double shifted_power(const std::vector<std::vector<Series>>& profiles, const std::vector<int>& lags,
                     double a, double b, double c);

}  // namespace reference
