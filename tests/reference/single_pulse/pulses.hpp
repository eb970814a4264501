// The search for single pulses.
#pragma once

#include "reference/base/types.hpp"

namespace reference {

struct Baseline {
  double level = 0.0;  ///< The baseline at the middle of the block.
  double slope = 0.0;
  double deviation = 0.0;
};

/// Fits a least-squares line or takes the upper median, and measures the trimmed rms about it.
Baseline fit_baseline(const Series& values, bool median);

/// The S/N of `width` samples from `sample` - `width` / 2. Samples outside the series count as 0.
double boxcar_snr(const Series& normalised, Index sample, int width);

struct Pulse {
  Index sample = 0;
  int width = 0;
  double snr = 0.0;
};

/// Finds events as PRESTO does. The series must be whole blocks of 1000 samples, none of them bad.
std::vector<Pulse> find_pulses(const Series& series, const std::vector<int>& widths,
                               double threshold);

}  // namespace reference
