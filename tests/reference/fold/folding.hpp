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

/// Aligns some channels with the last of them, to whole samples, and sums them over `samples`.
Series align_channels(const std::vector<Series>& channels, const Series& freq_mhz, Interval own,
                      double dm, double sample_time_s, Interval samples);

/// Folds one sub-integration. Each sample, minus the mean, is shared among the bins that it
/// overlaps, and the subtracted total is then spread evenly over the bins. `series` starts `first`
/// samples after time 0.
Series fold_subint(const Series& series, Index first, double sample_time_s,
                   const Rotation& rotation, int bins);

/// Shifts and adds profiles[subint][subband], and returns the sum of the squared bins. Each
/// sub-band moves earlier by its lag. The sub-integration at fraction x of the observation moves
/// later by a x + b x^2 + c x^3 bins.
double shifted_power(const std::vector<std::vector<Series>>& profiles, const std::vector<int>& lags,
                     double a, double b, double c);

}  // namespace reference
