#pragma once

#include <array>

#include "common/cli/command_line.hpp"
#include "library/preparation/masking.hpp"

namespace stretto {

/// rfifind's options for making a mask.
class FlaggingOptions : OptionGroup {
 public:
  static constexpr std::array kNames = {"time",     "blocks",  "timesig", "freqsig",
                                        "chanfrac", "intfrac", "zapchan", "zapints"};

  FlaggingOptions(CommandLine& command_line, double default_interval_s);

  bool has_interval() const { return config_.blocks || command_line_.given("time"); }
  /// Throws UsageError if the options contradict each other.
  void validate() const { command_line_.check_exclusive("-time", "-blocks"); }
  MaskConfig config() const;

 private:
  const CommandLine& command_line_;
  MaskConfig config_;
};

}  // namespace stretto
