#pragma once

#include <array>
#include <optional>
#include <string>

#include "common/cli/command_line.hpp"
#include "library/preparation/masking.hpp"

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
  MaskConfig config() const;

 private:
  const CommandLine& command_line_;
  double interval_s_;
  std::optional<Index> blocks_;
  FlaggingSettings settings_;
  std::string channels_;
  std::string intervals_;
};

}  // namespace stretto
