#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>

#include "common/command_line.hpp"
#include "stretto/cleaning_plan.hpp"
#include "stretto/formats/raw_data.hpp"
#include "stretto/resources.hpp"
#include "stretto/rfi_flagging.hpp"

namespace stretto {

/// rfifind's options for making a mask.
class FlaggingOptions {
 public:
  static constexpr std::array kNames = {"time",     "blocks",  "timesig", "freqsig",
                                        "chanfrac", "intfrac", "zapchan", "zapints"};

  /// Declares the options, which stay bound to this object.
  FlaggingOptions(CommandLine& command_line, double usual_interval_s);
  FlaggingOptions(const FlaggingOptions&) = delete;
  FlaggingOptions& operator=(const FlaggingOptions&) = delete;

  // After parsing.

  bool has_interval() const { return blocks_ || command_line_.given("time"); }
  /// Throws UsageError if the options contradict each other.
  void validate() const;
  /// Unless an interval was given, it is shortened to make this many. Throws InputError.
  CellGrid grid(const RawData& raw, Index fewest_intervals = 0) const;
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

/// measure_cells(), after whatever cleaning the settings ask for. Throws InputError.
CellStatistics measure_raw_cells(const Resources& resources, const CellGrid& grid,
                                 const CleaningSettings& cleaning, const RawData& raw);

}  // namespace stretto
