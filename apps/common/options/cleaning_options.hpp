#pragma once

#include <optional>
#include <string>

#include "common/cli/command_line.hpp"
#include "common/cli/console.hpp"
#include "library/preparation/cleaning.hpp"

namespace stretto {

/// -mask, -clip, -noclip, -zerodm and -ignorechan, for the tools that read raw data.
class CleaningOptions : OptionGroup {
 public:
  /// With a `default_mode`, it declares --clean too. Without, the cleaning is always PRESTO's.
  explicit CleaningOptions(CommandLine& command_line,
                           std::optional<CleaningMode> default_mode = {});

  // Throws UsageError if the options contradict each other.
  CleaningMode mode() const;
  CleaningConfig config(Console& console) const;
  /// Passes config() to cleaning_settings().
  CleaningSettings settings(const RawData& raw, Console& console) const;

 private:
  const CommandLine& command_line_;
  CleaningConfig config_;
  std::string mask_file_;
  std::string mode_;  // Empty if there is no --clean.
};

}  // namespace stretto
