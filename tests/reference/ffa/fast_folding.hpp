// Fast folding, one trial frequency at a time and turn by turn.
#pragma once

#include "reference/base/types.hpp"

namespace reference {

struct Folding {
  int bins = 0;
  int drift_step = 1;
  std::vector<int> radices;
};

/// The profile of trial n, whose frequency is (n + 1/2) drift_step / bins cycles in the series.
/// Each turn is binned at the trial's coarse frequency, and delayed by every merge that it goes
/// through. The last sample is left out.
Series fast_fold(const Series& samples, const Folding& folding, Index trial);

/// The best S/N of a boxcar of 1, 2, 3, 4, 6, 9 ... bins, up to 30% of a turn, if the samples'
/// variances add up to 1.
double best_boxcar(const Series& profile);

}  // namespace reference
