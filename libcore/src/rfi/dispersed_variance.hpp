// Looks for dispersed signals in one interval, so that a mask can spare the cells that they raise.
#pragma once

#include <span>

#include "stretto/rfi/rfi_stats.hpp"
#include "stretto/rfi/subband_series.hpp"

namespace stretto {

// Both return a value for CellStatistics::dispersed_variance, which is 0 if they find nothing.

/// From the dispersed pulses in the interval's subbands.
double variance_of_pulses(const SubbandSeries& interval, int channels, int threads);

/// From the periodic signals whose peak many channels share. `cells` is [channel].
double variance_of_periodic_signals(std::span<const IntervalStats> cells, const RawShape& shape,
                                    Index interval_spectra);

}  // namespace stretto
