// The pipeline from raw data to the candidates of every trial DM. It chains the pipelines of the
// separate tools, and the series between them stay on the device.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "stretto/accel/candidate.hpp"
#include "stretto/backend/resources.hpp"
#include "stretto/beam/beam_plan.hpp"
#include "stretto/rfi/cleaning_plan.hpp"
#include "stretto/single_pulse/pulse_event.hpp"

namespace stretto {

struct TrialResult {
  std::vector<Candidate> candidates;  ///< Refined, from the highest sigma down.
  std::vector<PulseEvent> pulses;
  Index dropped_pulses = 0;  ///< See PulseResult.
};

struct PassResult {
  Range trials;
  std::vector<TrialResult> results;  ///< [trial - trials.begin]
  RemovedSamples removed;
  std::string device;
  std::vector<StepTime> times;  ///< Of each pipeline, from its start to its end.
};

/// Each device's thread calls it as it finishes a pass.
using PassSink = std::function<void(const PassResult&)>;

/// Searches some ascending stretches of the plan's trials. Each device takes the next pass that is
/// left. Throws as schedule_beam() does, before any work.
void search_beam(std::span<const Resources> devices, const BeamPlan& plan,
                 std::span<const Range> trials, const RawSource& source, const PassSink& sink);

}  // namespace stretto
