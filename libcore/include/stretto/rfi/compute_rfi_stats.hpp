// The pipeline from raw data to the statistics that reveal interference.
#pragma once

#include "stretto/backend/resources.hpp"
#include "stretto/rfi/cleaning_plan.hpp"
#include "stretto/rfi/rfi_mask.hpp"

namespace stretto {

/// Cells that cover all of the data. Throws InputError if intervals so short or long cannot be
/// measured.
CellGrid plan_cells(const RawShape& shape, Index interval_spectra);

/// Cleans the data, and takes a IntervalStats of each cell that is not padding. A worker holds one
/// interval at a time. `grid` and `cleaning` are made for the source.
CellStatistics compute_rfi_stats(const Resources& resources, const CellGrid& grid,
                                 const CleaningPlan& cleaning, const RawSource& source);

}  // namespace stretto
