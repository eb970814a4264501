#pragma once

#include <span>

#include "psrsearch/beam.hpp"
#include "psrsearch/search_folder.hpp"
#include "stretto/formats/beam/beam_report.hpp"

namespace stretto {

/// Clusters the events of all the plan's trials, writes the lists, and plots the best candidates.
/// If anything was clipped, they are first checked against the unclipped data.
PulseReport report_pulses(const Beam& beam, std::span<const TrialResult> trials,
                          const RemovedSamples& removed, const SearchFolder& folder,
                          const SearchOptions& options, const Provenance& provenance);

}  // namespace stretto
