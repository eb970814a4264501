#include "library/preparation/masking.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "library/preparation/cleaning.hpp"
#include "stretto/formats/base/index_list.hpp"
#include "stretto/formats/rfi/mask_files.hpp"
#include "stretto/rfi/compute_rfi_stats.hpp"

namespace stretto {

CellGrid MaskConfig::grid(const RawData& raw) const {
  const RawShape& shape = raw.shape();
  const Index block = raw.block_spectra();
  double count =
      blocks ? static_cast<double>(*blocks)
             : std::floor(interval_s / (static_cast<double>(block) * shape.sample_time_s) + 0.5);
  if (min_intervals > 0) {
    const Index max_blocks = shape.spectra / block / min_intervals;
    count = std::min(count, static_cast<double>(max_blocks));
  }
  const double spectra = static_cast<double>(block) * std::max(1.0, count);
  try {
    const CellGrid grid = plan_cells(shape, static_cast<Index>(std::min(spectra, 1e18)));
    if (grid.cells() > kMaxMaskCells) {
      throw InputError(fmt::format("a mask cannot have {} cells", grid.cells()));
    }
    return grid;
  } catch (const InputError& error) {
    throw InputError(raw.path(), fmt::format("{}; change -time or -blocks", error.what()));
  }
}

FlaggingSettings MaskConfig::settings(const CellGrid& grid, const CleaningSettings& cleaning,
                                      const RawData& raw, int threads) const {
  FlaggingSettings settings = flagging;
  if (cleaning.is_full) {
    settings.neighbours.emplace(grid, raw.shape().sample_time_s, threads);
  }
  if (channels) {
    settings.channels = parse_index_list(*channels, grid.channels, "-zapchan");
  }
  if (intervals) {
    settings.intervals = parse_index_list(*intervals, grid.intervals, "-zapints");
  }
  settings.channels.insert(settings.channels.end(), cleaning.ignored_channels.begin(),
                           cleaning.ignored_channels.end());
  return settings;
}

CellStatistics compute_raw_rfi_stats(const Resources& resources, const CellGrid& grid,
                                     const CleaningSettings& cleaning, const RawData& raw) {
  const auto plan = plan_cleaning(
      raw, cleaning.is_full ? CleaningSettings{.block_spectra = cleaning.block_spectra,
                                               .ignored_channels = cleaning.ignored_channels}
                            : cleaning);
  return plan ? compute_rfi_stats(resources, grid, *plan, raw)
              : compute_rfi_stats(resources, grid, CleaningPlan(raw.shape(), {}), raw);
}

}  // namespace stretto
