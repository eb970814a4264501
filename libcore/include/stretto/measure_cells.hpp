// The pipeline from raw data to the statistics that reveal interference.
#pragma once

#include "stretto/cleaning_plan.hpp"
#include "stretto/resources.hpp"
#include "stretto/rfi_mask.hpp"

namespace stretto {

/// Cells that cover all of the data. Throws InputError if intervals so short or long cannot be
/// measured.
CellGrid plan_cells(const RawShape& shape, Index interval_spectra);

/// Cleans the data, and takes a CellMeasure of each cell that is not padding. A lane holds one
/// interval at a time. `grid` and `cleaning` are made for the source.
CellStatistics measure_cells(const Resources& resources, const CellGrid& grid,
                             const CleaningPlan& cleaning, const RawSource& source);

}  // namespace stretto
