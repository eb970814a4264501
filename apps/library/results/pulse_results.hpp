#pragma once

#include "library/results/results.hpp"

namespace stretto {

struct PulseReport {
  std::vector<Candidate> candidates;
  std::string coverage;    ///< A sentence on how much was searched.
  Path summary_plot = {};  ///< Within the beam's folder; empty if there is none.
};

/// Groups the bursts into sources, and writes pulses.txt, pulses.json and the plots in pulses/.
PulseReport write_pulse_results(const BeamContext& context, PulseLister& lister,
                                const CandidateList& pulsars);

}  // namespace stretto
