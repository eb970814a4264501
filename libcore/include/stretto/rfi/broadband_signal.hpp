#pragma once

#include <optional>

#include "stretto/rfi/rfi_flagging.hpp"

namespace stretto {

/// Mains hum or a bright pulsar can fail the Fourier power test in most channels and intervals, so
/// that nearly all the data would be masked. In that case, this returns a higher freq_sigma that
/// passes such a signal and still flags the cells that are much worse.
std::optional<double> freq_sigma_above_broadband(const CellStatistics& statistics,
                                                 const Flagging& flagging);

/// Calls flag_cells(), after raising settings.freq_sigma to that value if there is one.
Flagging flag_sparing_broadband(const CellStatistics& statistics, FlaggingSettings& settings);

}  // namespace stretto
