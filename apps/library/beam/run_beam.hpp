// The whole search of one observation, as one call: psrsearch and the installed library both make
// it.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "library/beam/beam_config.hpp"
#include "stretto/formats/base/provenance.hpp"

namespace stretto {

/// What a search runs on. It changes the time taken, and not the result.
struct Machine {
  Resources main;                      ///< Makes the mask and the folds.
  std::span<const Resources> devices;  ///< Share the passes. The first may be the same backend.
  Provenance provenance;
};

struct BeamResult {
  CandidateList periodic;
  std::vector<Candidate> pulses;  ///< By falling S/N, with interference last.
  Path report;
};

/// Masks, dedisperses, searches, sifts, folds and reports, into config.directory. A shard stops
/// after searching, and has no result. A fold that fails goes to messages.fail; every other failure
/// is thrown.
std::optional<BeamResult> run_beam(const BeamConfig& config, const Machine& machine,
                                   const Messages& messages);

}  // namespace stretto
