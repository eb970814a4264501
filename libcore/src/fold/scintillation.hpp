// A pulsar's scintles, as its fold shows them.
#pragma once

#include "fold/fold_fit.hpp"

namespace stretto {

/// Measures them in a fold of so many turns.
Scintles measure_scintles(const FoldHarmonics& fold, const FoldFit& fit, double turns);

}  // namespace stretto
