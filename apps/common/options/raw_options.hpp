// The options that every tool which reads raw data takes.
#pragma once

#include "common/cli/command_line.hpp"
#include "stretto/formats/raw/raw_data.hpp"

namespace stretto {

class RawOptions {
 public:
  /// The tools that stand in for PRESTO's give RedundantInvert::ignore.
  explicit RawOptions(CommandLine& command_line,
                      RedundantInvert redundant_invert = RedundantInvert::reverse_and_warn);
  RawOptions(const RawOptions&) = delete;
  RawOptions& operator=(const RawOptions&) = delete;

  /// After parsing. Throws UsageError if the options contradict each other.
  RawOverrides overrides() const;

 private:
  RawOverrides overrides_;
  bool reverse_band_ = false;
  bool filterbank_ = false;
  bool psrfits_ = false;
  std::string signedness_;
};

}  // namespace stretto
