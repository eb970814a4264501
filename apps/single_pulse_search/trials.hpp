// Gets the events of each input, by searching a time series or by reading a .singlepulse file.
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

/// Splits the inputs into time series and .singlepulse files. An input is reported and dropped if
/// its suffix is unknown, or if it shares its .singlepulse file with an earlier input.
PulseInputs sort_inputs(Tool& tool, const std::vector<Path>& paths);

// Both functions keep the order of `paths`. They report and skip each input that fails.

/// Searches each time series, and writes a .singlepulse file beside it.
std::vector<PulseTrial> search_series(Tool& tool, const Resources& resources,
                                      const PulseSettings& settings, std::vector<Path> paths);

/// Reads .singlepulse files, and drops the events whose S/N is below `threshold`.
std::vector<PulseTrial> read_lists(Tool& tool, const std::vector<Path>& paths, double threshold);

}  // namespace stretto
