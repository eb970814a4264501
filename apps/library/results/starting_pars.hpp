#pragma once

#include "library/results/results.hpp"

namespace stretto {

/// Writes an ephemeris into par/ for each of the first 1000 sources, and sets their `par`.
void write_starting_pars(const BeamContext& context, CandidateList& list);

}  // namespace stretto
