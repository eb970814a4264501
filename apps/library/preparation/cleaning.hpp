// From what a user asks to have cleaned to the plan for some raw data.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "stretto/formats/raw/raw_data.hpp"
#include "stretto/rfi/cleaning_plan.hpp"

namespace stretto {

struct CleaningConfig {
  double clip_sigma = kDefaultClipSigma;  ///< 0 turns clipping off.
  bool zero_dm = false;
  std::optional<std::string> ignored_channels = {};  ///< A list such as 0:9,40, or a file of one.
  std::optional<Path> mask_file = {};
};

/// Reads the files that the configuration names. Throws InputError if a mask is of other data.
CleaningSettings cleaning_settings(const CleaningConfig& config, const RawData& raw,
                                   const WarningHandler& warn);

/// Reads a mask and its statistics into `settings`. Throws InputError if it is of other data.
void add_mask(const Path& path, const RawData& raw, const WarningHandler& warn,
              CleaningSettings& settings);

/// Null if nothing is to be cleaned. Throws InputError.
std::shared_ptr<const CleaningPlan> plan_cleaning(const RawData& raw,
                                                  const CleaningSettings& settings);

/// As "1.250% of the samples: 1.200% masked or ignored, 0.050% clipped". Some were read.
std::string describe_removed(const RemovedSamples& removed);

/// Says what fraction of the samples was removed, and warns if clipping took more than bursts
/// would.
void report_removed(const RemovedSamples& removed, const Messages& messages);

}  // namespace stretto
