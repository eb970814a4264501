#pragma once

#include <optional>

#include "stretto/rfi/rfi_flagging.hpp"

namespace stretto {

/// Mains hum or a bright pulsar can fail the test of Fourier powers in most channels and at most
/// times, and a mask would then take the data with it. If so, this gives a freq_sigma that passes
/// such a signal, and still fails the cells that are much worse.
std::optional<double> freq_sigma_above_broadband(const CellStatistics& statistics,
                                                 const Flagging& flagging);

/// flag_cells(), with settings.freq_sigma raised to that value if there is one.
Flagging flag_sparing_broadband(const CellStatistics& statistics, FlaggingSettings& settings);

}  // namespace stretto
