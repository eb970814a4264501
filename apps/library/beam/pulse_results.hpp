#pragma once

#include "library/beam/results.hpp"
#include "stretto/single_pulse/single_pulse_search.hpp"

namespace stretto {

struct PulseReport {
  std::vector<Candidate> candidates;
  std::string coverage;    ///< A sentence on how much was searched.
  Path summary_plot = {};  ///< Within the beam's folder; empty if there is none.
};

PulseList list_pulses(const BeamContext& context, const SinglePulseSearch& search,
                      const PassResult& found);

/// Groups the bursts into sources, and writes pulses.txt, pulses.json and the plots in pulses/.
PulseReport write_pulse_results(const BeamContext& context, const SinglePulseSearch& search,
                                PulseList list, const CandidateList& pulsars);

}  // namespace stretto
