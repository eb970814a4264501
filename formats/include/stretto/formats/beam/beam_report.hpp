// The page that tells a person what the search of a beam found. It needs no other file, and no
// network.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "stretto/base/detail.hpp"
#include "stretto/base/error.hpp"
#include "stretto/base/monitor.hpp"
#include "stretto/formats/candidates/sifted_list.hpp"
#include "stretto/single_pulse/pulse_clusters.hpp"

namespace stretto {

struct PulseReport {
  std::vector<Candidate> candidates;
  Path summary_plot;             ///< Empty if there is none.
  std::vector<Path> waterfalls;  ///< Likewise, for the first few candidates.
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
  std::optional<PulseReport> pulses = {};  ///< If they were searched for.
  std::vector<StepTime> times = {};
  std::string command = {};  ///< For a shell.
};

/// What a person should know of a kept candidate, in a few words, or nothing.
std::string remarks(const Candidate& candidate);

/// As "26.76 +- 0.05", or nothing if no fold has bounded the DM.
std::optional<std::string> describe_folded_dm(const Candidate& candidate,
                                              std::string_view plus_minus);

/// A plot that cannot be read is left out, and goes to `warn`.
std::string format_beam_report(const BeamReport& report, const WarningHandler& warn);

}  // namespace stretto
