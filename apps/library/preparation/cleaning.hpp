// Turns the user's cleaning options into a cleaning plan for some raw data.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "stretto/formats/raw/raw_data.hpp"
#include "stretto/rfi/cleaning_plan.hpp"

namespace stretto {

enum class CleaningMode { full, presto, none };

struct CleaningConfig {
  CleaningMode mode = CleaningMode::presto;
  double clip_sigma = kDefaultClipSigma;  ///< 0 leaves bursts in.
  bool zero_dm = false;
  std::optional<std::string> ignored_channels = {};  ///< A list (0:9,40) or a file name.
  std::optional<Path> mask_file = {};
};

/// Reads the files that `config` names. Throws InputError if the mask was made for other data. Full
/// cleaning still needs its measurements: see full_cleaning.hpp.
CleaningSettings cleaning_settings(const CleaningConfig& config, const RawData& raw,
                                   const WarningHandler& warn);

/// Reads a mask and its statistics into `settings`. Throws InputError if the mask was made for
/// other data.
void add_mask(const Path& path, const RawData& raw, const WarningHandler& warn,
              CleaningSettings& settings);

/// Returns null if no cleaning is requested. Throws InputError.
std::shared_ptr<const CleaningPlan> plan_cleaning(const RawData& raw,
                                                  const CleaningSettings& settings);

/// Returns text such as "1.250% of the samples: 1.200% masked or ignored, 0.050% clipped".
/// `removed.read` must be positive.
std::string describe_removed(const RemovedSamples& removed);

/// Prints the fraction of the samples that was removed. Warns if more than 10% were clipped, which
/// is too many for bursts of interference.
void report_removed(const RemovedSamples& removed, const Messages& messages);

}  // namespace stretto
