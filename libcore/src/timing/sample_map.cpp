#include "stretto/timing/sample_map.hpp"

#include <algorithm>
#include <cmath>

#include "stretto/base/error.hpp"

namespace stretto {

SampleMap::SampleMap(Index input_samples) : runs_{{{0, input_samples}, 0}} {}

SampleMap::SampleMap(Index input_samples, double sample_time_s, const BarycentricTrack& track)
    : SampleMap(input_samples) {
  const std::vector<double>& drift_s = track.drift_s;
  const double step_samples = track.step_s / sample_time_s;
  require(static_cast<double>(std::ssize(drift_s) - 1) * step_samples >=
                  static_cast<double>(input_samples) &&
              !drift_s.empty() && drift_s.front() == 0.0,
          "the track must start with the samples, and cover them");
  double shift = 0.0;  // Output less input, in whole samples.
  for (std::size_t point = 0; point + 1 < drift_s.size(); ++point) {
    const double from = drift_s[point] / sample_time_s;
    const double to = drift_s[point + 1] / sample_time_s;
    require(std::abs(to - from) < 0.25 * step_samples, "the drift must be slow");
    while (std::abs(to - shift) > 0.5) {
      const int step = to > shift ? 1 : -1;
      const double crossing = (shift + 0.5 * step - from) / (to - from);
      const Index sample = std::llround((static_cast<double>(point) + crossing) * step_samples);
      if (sample >= input_samples) {
        return;
      }
      slip(sample, step);
      shift += step;
    }
  }
}

/// Cuts the last run before an input sample, and moves what follows by `step`, which is 1 or -1.
void SampleMap::slip(Index input_sample, int step) {
  const SampleRun last = runs_.back();
  // If the drift reverses just past a half sample, two opposite slips can fall in one sample.
  const Index kept = std::max<Index>(input_sample - last.first_input, 0);
  const Index cut = last.output.begin + kept;
  const SampleRun rest{{cut, last.output.end + step}, last.first_input + kept - step};
  if (kept > 0) {
    runs_.back().output.end = cut;
  } else {
    runs_.pop_back();
  }
  if (!runs_.empty() && runs_.back().input().end == rest.first_input) {
    runs_.back().output.end = rest.output.end;
  } else {
    runs_.push_back(rest);
  }
}

std::vector<SampleRun> SampleMap::runs(Range output) const {
  require(0 <= output.begin && output.end <= output_samples(), "the samples must be the map's");
  std::vector<SampleRun> parts;
  auto run = std::partition_point(runs_.begin(), runs_.end(), [&](const SampleRun& earlier) {
    return earlier.output.end <= output.begin;
  });
  for (; run != runs_.end() && !intersect(run->output, output).empty(); ++run) {
    const Range part = intersect(run->output, output);
    parts.push_back({part, run->first_input + part.begin - run->output.begin});
  }
  return parts;
}

Index SampleMap::input_of(Index output_sample) const {
  return runs({output_sample, output_sample + 1}).front().first_input;
}

Range SampleMap::output_of(Range input) const {
  return {first_output_from(input.begin), first_output_from(input.end)};
}

/// The first output sample that is this input sample or a later one.
Index SampleMap::first_output_from(Index input_sample) const {
  const auto run = std::partition_point(runs_.begin(), runs_.end(), [&](const SampleRun& earlier) {
    return earlier.input().end <= input_sample;
  });
  return run == runs_.end()
             ? output_samples()
             : run->output.begin + std::max<Index>(input_sample - run->first_input, 0);
}

}  // namespace stretto
