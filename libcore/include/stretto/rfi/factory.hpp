#pragma once

#include "stretto/rfi/cleaner.hpp"
#include "stretto/rfi/leveller.hpp"
#include "stretto/rfi/rfi_stats.hpp"
#include "stretto/rfi/subband_series.hpp"

namespace stretto {

using RfiFactory = Factory<RfiStats, Cleaner, SubbandSummer, Leveller>;

}  // namespace stretto
