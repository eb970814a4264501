// The events of each input, whether it is searched or was searched before.
#pragma once

#include <optional>
#include <vector>

#include "common/cli/tool.hpp"
#include "stretto/formats/series/inf.hpp"
#include "stretto/single_pulse/pulse_search.hpp"

namespace stretto {

struct PulseTrial {
  Path path;
  std::optional<Inf> inf;
  std::vector<PulseEvent> events;
};

struct PulseInputs {
  std::vector<Path> series;
  std::vector<Path> lists;  ///< .singlepulse files.
};

/// Reports and leaves out each input whose events are those of an earlier one, or would replace
/// them.
PulseInputs sort_inputs(Tool& tool, const std::vector<Path>& paths);

// These two keep the order of `paths`, and report and leave out each that fails.

/// Writes a .singlepulse beside each series.
std::vector<PulseTrial> search_series(Tool& tool, const Resources& resources,
                                      const PulseSettings& settings, std::vector<Path> paths);

/// Leaves out the events below `threshold`.
std::vector<PulseTrial> read_lists(Tool& tool, const std::vector<Path>& paths, double threshold);

}  // namespace stretto
