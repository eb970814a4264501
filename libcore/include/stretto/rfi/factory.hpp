#pragma once

#include "stretto/rfi/cleaner.hpp"
#include "stretto/rfi/rfi_stats.hpp"

namespace stretto {

using RfiFactory = Factory<RfiStats, Cleaner>;

}  // namespace stretto
