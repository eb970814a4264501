#pragma once

#include "stretto/rfi/rfi_flagging.hpp"

namespace stretto {

/// Flags the cells whose power, deviation or mean stands out from that of the neighbouring channels
/// in the same interval. A slope of the bandpass, a drift and a hum that fills the band do not.
void test_against_neighbours(const CellStatistics& statistics, const FlaggingSettings& settings,
                             Flagging& flagging);

}  // namespace stretto
