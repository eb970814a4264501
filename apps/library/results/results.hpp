// From what the passes found to the lists, the folds and the report.
#pragma once

#include "library/beam/beam.hpp"
#include "library/beam/run_beam.hpp"
#include "library/results/pulse_lister.hpp"

namespace stretto {

/// The parts of one call of run_beam().
struct BeamContext {
  const BeamConfig& config;
  const Machine& machine;
  const Messages& messages;
  const Beam& beam;
};

/// `found` has all the trials, and so has `pulses` unless it is null. `mask_plot` may be empty, and
/// `timer` has this run's steps so far.
BeamResult write_results(const BeamContext& context, PassResult found, PulseLister* pulses,
                         const Path& mask_plot, Monitor& timer);

}  // namespace stretto
