#pragma once

#include <optional>
#include <string>

#include "common/cli/command_line.hpp"
#include "common/cli/console.hpp"
#include "library/preparation/cleaning.hpp"

namespace stretto {

/// -mask, -clip, -noclip, -zerodm and -ignorechan, for the tools that read raw data.
class CleaningOptions {
 public:
  /// Declares the options, which stay bound to this object.
  explicit CleaningOptions(CommandLine& command_line);
  CleaningOptions(const CleaningOptions&) = delete;
  CleaningOptions& operator=(const CleaningOptions&) = delete;

  // After parsing. Both throw UsageError if the options contradict each other.
  CleaningConfig config(Console& console) const;
  /// cleaning_settings() for config().
  CleaningSettings settings(const RawData& raw, Console& console) const;

 private:
  double clip_sigma() const;

  const CommandLine& command_line_;
  std::string mask_file_;
  double clip_sigma_ = kDefaultClipSigma;
  bool no_clipping_ = false;
  bool zero_dm_ = false;
  std::string ignored_channels_;
};

}  // namespace stretto
