// Turns the user's mask options into a grid of cells and flagging settings for some raw data.
#pragma once

#include <optional>
#include <string>

#include "stretto/backend/resources.hpp"
#include "stretto/formats/raw/raw_data.hpp"
#include "stretto/rfi/cleaning_plan.hpp"
#include "stretto/rfi/rfi_flagging.hpp"

namespace stretto {

/// The defaults are psrsearch's.
struct MaskConfig {
  double interval_s = 2.0;           ///< Rounded to whole blocks.
  std::optional<Index> blocks = {};  ///< Blocks per interval. It overrides interval_s.
  /// The intervals are shortened until there are at least this many, so that one burst cannot mask
  /// much of a short observation. 0 turns this off.
  Index min_intervals = 16;
  FlaggingSettings flagging = {};
  std::optional<std::string> channels = {};  ///< Lists to mask regardless, such as 0:15,300.
  std::optional<std::string> intervals = {};

  /// Throws InputError.
  CellGrid grid(const RawData& raw) const;
  /// Ignored channels are masked too. Full cleaning judges a cell by its neighbours. Throws
  /// UsageError.
  FlaggingSettings settings(const CellGrid& grid, const CleaningSettings& cleaning,
                            const RawData& raw, int threads) const;
};

/// Calls compute_rfi_stats() on the data as `cleaning` leaves them; or for full cleaning, with only
/// the ignored channels replaced. Throws InputError.
CellStatistics compute_raw_rfi_stats(const Resources& resources, const CellGrid& grid,
                                     const CleaningSettings& cleaning, const RawData& raw);

}  // namespace stretto
