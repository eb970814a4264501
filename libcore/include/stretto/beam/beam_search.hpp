// The pipeline from raw data to what each search finds at every trial DM. A pass dedisperses some
// trials into a block on the device, and every search reads that block.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "stretto/beam/beam_plan.hpp"
#include "stretto/rfi/cleaning_plan.hpp"

namespace stretto {

/// What one search found in consecutive trials.
struct Section {
  int version = 1;  ///< Of its method.
  std::vector<TrialResult> trials;
};

struct PassResult {
  Range trials;
  std::map<std::string, Section> sections;  ///< By the name of the search's method.
  RemovedSamples removed;
  std::string device;
  std::vector<StepTime> times;  ///< Of each pipeline, from its start to its end.
};

/// Each device's thread calls it as it finishes a pass.
using PassSink = std::function<void(PassResult)>;

/// Searches some ascending stretches of the plan's trials. Each device takes the next pass that is
/// left. Throws as schedule_beam() does, before any work.
void search_beam(std::span<const Resources> devices, const BeamPlan& plan,
                 std::span<const Range> trials, const RawSource& source, const PassSink& sink);

/// The ascending stretches of `wanted` that are in none of the passes.
std::vector<Range> missing_trials(Range wanted, std::span<const PassResult> passes);

/// Joins passes that cover the trials from 0 on, in any order and with any overlap, into one. Its
/// times are their sums, and its `device` names all of theirs.
PassResult join_passes(std::vector<PassResult> passes);

}  // namespace stretto
