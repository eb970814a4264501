#pragma once

#include "psrbench/bench.hpp"

namespace stretto {

/// Times each choice of each of the chosen backend's tunables in turn, keeping the best so far, and
/// reports every timing. A default gives way only to a choice that is clearly faster.
Tuning find_tuning(const Bench& full_bench);

}  // namespace stretto
