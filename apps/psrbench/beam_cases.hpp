// psrsearch on one simulated SKA beam, from start to exit. It must find the binaries in it.
#pragma once

#include "psrbench/bench.hpp"

namespace stretto {

/// Reports the bare search, the same with single pulses, and the same with a mask, clipping,
/// barycentring and 100 folds. The file takes 32 GiB of the scratch folder.
void search_whole_beam(const Bench& bench);

}  // namespace stretto
