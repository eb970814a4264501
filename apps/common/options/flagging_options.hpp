#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>

#include "common/cli/command_line.hpp"
#include "stretto/backend/resources.hpp"
#include "stretto/formats/raw/raw_data.hpp"
#include "stretto/rfi/cleaning_plan.hpp"
#include "stretto/rfi/rfi_flagging.hpp"

namespace stretto {

/// rfifind's options for making a mask.
class FlaggingOptions {
 public:
  static constexpr std::array kNames = {"time",     "blocks",  "timesig", "freqsig",
                                        "chanfrac", "intfrac", "zapchan", "zapints"};

  /// Declares the options, which stay bound to this object.
  FlaggingOptions(CommandLine& command_line, double default_interval_s);
  FlaggingOptions(const FlaggingOptions&) = delete;
  FlaggingOptions& operator=(const FlaggingOptions&) = delete;

  // After parsing.

  bool has_interval() const { return blocks_ || command_line_.given("time"); }
  /// Throws UsageError if the options contradict each other.
  void validate() const;
  /// Unless an interval was given, it is shortened to make this many. Throws InputError.
  CellGrid grid(const RawData& raw, Index min_intervals = 0) const;
  /// Ignored channels are masked too. Throws UsageError.
  FlaggingSettings settings(const CellGrid& grid, std::span<const Index> ignored_channels) const;

 private:
  const CommandLine& command_line_;
  double interval_s_;
  std::optional<Index> blocks_;
  FlaggingSettings settings_;
  std::string channels_;
  std::string intervals_;
};

/// compute_rfi_stats(), after whatever cleaning the settings ask for. Throws InputError.
CellStatistics compute_raw_rfi_stats(const Resources& resources, const CellGrid& grid,
                                     const CleaningSettings& cleaning, const RawData& raw);

}  // namespace stretto
