// The HTML report on the search of a beam. It needs no other file, and no network.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "stretto/base/detail.hpp"
#include "stretto/base/error.hpp"
#include "stretto/base/monitor.hpp"
#include "stretto/formats/candidates/sifted_list.hpp"
#include "stretto/single_pulse/burst_sources.hpp"
#include "stretto/single_pulse/pulse_clusters.hpp"

namespace stretto {

struct PulseReport {
  std::vector<Candidate> candidates;
  std::vector<BurstSource> sources;
  std::string coverage;              ///< A sentence on how much was searched.
  Path summary_plot = {};            ///< Empty if there is none.
  std::map<Index, Path> pages = {};  ///< By the candidate's index.
};

struct BeamReport {
  std::string title;
  Path folder;  ///< The paths of all plots are relative to it.
  const CandidateList& list;
  std::vector<std::string> cautions = {};  ///< Shown at the top.
  std::vector<Detail> observation = {};
  std::vector<Detail> search = {};
  std::vector<Detail> cleaning = {};
  Path mask_plot = {};                     ///< Empty if there is none.
  std::optional<PulseReport> pulses = {};  ///< Absent if single pulses were not searched for.
  std::vector<StepTime> times = {};
  std::string command = {};  ///< Quoted for a shell.
};

/// A short note on a kept candidate, such as a known pulsar's name. It may be empty.
std::string remarks(const Candidate& candidate);

/// As "26.76 +- 0.05"; or the DM alone, if no fold has bounded it.
std::string describe_dm(const Candidate& candidate, std::string_view plus_minus);

/// A plot that cannot be read is left out, and goes to `warn`.
std::string format_beam_report(const BeamReport& report, const WarningHandler& warn);

}  // namespace stretto
