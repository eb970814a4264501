// The pipeline from raw data to the statistics that reveal interference.
#pragma once

#include "stretto/backend/resources.hpp"
#include "stretto/rfi/cleaning_plan.hpp"
#include "stretto/rfi/rfi_mask.hpp"

namespace stretto {

/// Makes a grid of cells that covers all the data. Throws InputError if the intervals are too short
/// or too long to measure.
CellGrid plan_cells(const RawShape& shape, Index interval_spectra);

/// The intervals that can be measured: those that are whole, and hold no gap.
std::vector<Index> recorded_intervals(const CellGrid& grid, const RawShape& shape);

/// Cleans the data, and computes the IntervalStats of each cell that is not padding. A worker holds
/// one interval at a time. `grid` and `cleaning` must be made for the source.
CellStatistics compute_rfi_stats(const Resources& resources, const CellGrid& grid,
                                 const CleaningPlan& cleaning, const RawSource& source);

}  // namespace stretto
