// Barycentres a series by repeating or dropping samples.
#pragma once

#include <vector>

#include "stretto/timing/barycentre.hpp"

namespace stretto {

/// Output samples that are consecutive input samples.
struct SampleRun {
  Range output;
  Index first_input = 0;

  Range input() const { return {first_input, first_input + output.size()}; }
  friend bool operator==(const SampleRun&, const SampleRun&) = default;
};

/// Keeps each input sample within half a sample of its time at the barycentre. With p the input
/// sample nearest to where the drift passes an odd number of half samples, sample p - 1 is repeated
/// if the drift is rising, and sample p is dropped if it is falling.
class SampleMap {
 public:
  /// Leaves every sample where it is.
  explicit SampleMap(Index input_samples = 0);
  /// The track must cover the samples, and drift by under a quarter of the time that passes.
  SampleMap(Index input_samples, double sample_time_s, const BarycentricTrack& track);

  Index output_samples() const { return runs_.back().output.end; }

  /// Splits a range of output samples into the fewest runs, in order.
  std::vector<SampleRun> runs(Range output) const;

  /// The input sample that an output sample is copied from.
  Index input_of(Index output_sample) const;

  /// The output samples that come from some input samples.
  Range output_of(Range input) const;

 private:
  void slip(Index input_sample, int step);
  Index first_output_from(Index input_sample) const;

  std::vector<SampleRun> runs_;  // In order, and adjacent in the output.
};

}  // namespace stretto
