#pragma once

#include "psrbench/bench.hpp"

namespace stretto {

/// Reports the rate of each FFT at hand, counting 5 N log2 N operations for N complex points and
/// half that for N real ones.
void compare_ffts(const Bench& full_bench);

}  // namespace stretto
