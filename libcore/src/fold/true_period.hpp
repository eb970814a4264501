// Tells a signal's true period from its multiples and fractions.
#pragma once

#include "fold/fold_harmonics.hpp"

namespace stretto {

// Both take subints that have been turned to the best spin.

/// Whether a fold's `parts` equal parts clearly differ, so that the period is not as short as one
/// of them. The scatter between subints is the yardstick, so pulses that vary at random do not
/// count.
bool parts_differ(const SubintHarmonics& fold, int parts);

/// The number of true periods in a fold.
int periods_in(const SubintHarmonics& fold, double turns);

}  // namespace stretto
