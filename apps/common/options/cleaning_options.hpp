#pragma once

#include <memory>
#include <optional>
#include <string>

#include "common/cli/command_line.hpp"
#include "common/cli/console.hpp"
#include "stretto/formats/raw/raw_data.hpp"
#include "stretto/rfi/cleaning_plan.hpp"

namespace stretto {

/// -mask, -clip, -noclip, -zerodm and -ignorechan, for the tools that read raw data.
class CleaningOptions {
 public:
  /// Declares the options, which stay bound to this object.
  explicit CleaningOptions(CommandLine& command_line);
  CleaningOptions(const CleaningOptions&) = delete;
  CleaningOptions& operator=(const CleaningOptions&) = delete;

  /// After parsing: reads the files that the options name. Throws UsageError if the options
  /// contradict each other, and InputError if a mask is of other data.
  CleaningSettings settings(const RawData& raw, Console& console) const;
  /// Only clipping and -zerodm, which need no channel to be known by its number.
  CleaningSettings broadband_settings(Console& console) const;
  /// plan_cleaning() for settings().
  std::shared_ptr<const CleaningPlan> plan(const RawData& raw, Console& console) const;

 private:
  double clip_sigma() const;

  const CommandLine& command_line_;
  std::string mask_file_;
  double clip_sigma_ = kDefaultClipSigma;
  bool no_clipping_ = false;
  bool zero_dm_ = false;
  std::string ignored_channels_;
};

/// Reads a mask and its statistics into `settings`. Throws InputError if it is of other data.
void add_mask(const Path& path, const RawData& raw, Console& console, CleaningSettings& settings);

/// Null if nothing is to be cleaned. Throws InputError.
std::shared_ptr<const CleaningPlan> plan_cleaning(const RawData& raw,
                                                  const CleaningSettings& settings);

/// As "1.250% of the samples: 1.200% masked or ignored, 0.050% clipped". Some were read.
std::string describe_removed(const RemovedSamples& removed);

/// Says what fraction of the samples was removed, and warns if clipping took more than bursts
/// would.
void report_removed(const RemovedSamples& removed, Console& console);

}  // namespace stretto
