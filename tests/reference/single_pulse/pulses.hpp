// The search for single pulses.
#pragma once

#include "reference/base/types.hpp"

namespace reference {

struct Baseline {
  double level = 0.0;  ///< At the middle of the values.
  double slope = 0.0;
  double deviation = 0.0;
};

/// The least-squares line, or the upper median, and the trimmed deviation about it.
Baseline fit_baseline(const Series& values, bool median);

/// Of `width` samples from `sample` - `width` / 2 on, with zeros beyond the ends.
double boxcar_snr(const Series& normalised, Index sample, int width);

struct Pulse {
  Index sample = 0;
  int width = 0;
  double snr = 0.0;
};

/// PRESTO's events in a series of whole blocks of 1000 samples, none of which is bad.
std::vector<Pulse> find_pulses(const Series& series, const std::vector<int>& widths,
                               double threshold);

}  // namespace reference
