// From what a user asks of a mask to its grid and tests for some raw data.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "stretto/backend/resources.hpp"
#include "stretto/formats/raw/raw_data.hpp"
#include "stretto/rfi/cleaning_plan.hpp"
#include "stretto/rfi/rfi_flagging.hpp"

namespace stretto {

/// The defaults are psrsearch's.
struct MaskConfig {
  double interval_s = 2.0;           ///< Rounded to whole blocks.
  std::optional<Index> blocks = {};  ///< In an interval, in place of interval_s.
  /// The interval is shortened to make this many, or one burst would cost much of a short
  /// observation. 0 leaves it as it is.
  Index min_intervals = 16;
  FlaggingSettings flagging = {};
  bool freq_sigma_may_rise = true;           ///< See flag_sparing_broadband().
  std::optional<std::string> channels = {};  ///< Lists, such as 0:15,300, of what to mask anyway.
  std::optional<std::string> intervals = {};

  /// Throws InputError.
  CellGrid grid(const RawData& raw) const;
  /// Ignored channels are masked too. Throws UsageError.
  FlaggingSettings settings(const CellGrid& grid, std::span<const Index> ignored_channels) const;
};

/// compute_rfi_stats(), after whatever cleaning the settings ask for. Throws InputError.
CellStatistics compute_raw_rfi_stats(const Resources& resources, const CellGrid& grid,
                                     const CleaningSettings& cleaning, const RawData& raw);

}  // namespace stretto
