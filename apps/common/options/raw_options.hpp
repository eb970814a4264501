// The options of every tool that reads raw data.
#pragma once

#include <string>
#include <vector>

#include "common/cli/command_line.hpp"
#include "stretto/formats/raw/raw_data.hpp"

namespace stretto {

class RawOptions : OptionGroup {
 public:
  /// The tools that replace PRESTO's pass RedundantInvert::ignore.
  explicit RawOptions(CommandLine& command_line,
                      RedundantInvert redundant_invert = RedundantInvert::reverse_and_warn);

  /// Throws UsageError if the options contradict each other.
  RawOverrides overrides() const;
  /// Arguments that make any other tool read the data in the same way.
  std::vector<std::string> arguments() const;

 private:
  RawOverrides overrides_;
  bool reverse_band_ = false;
  bool filterbank_ = false;
  bool psrfits_ = false;
  std::string signedness_;
};

}  // namespace stretto
