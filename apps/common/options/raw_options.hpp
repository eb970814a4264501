// The options that every tool which reads raw data takes.
#pragma once

#include "common/cli/command_line.hpp"
#include "stretto/formats/raw/raw_data.hpp"

namespace stretto {

class RawOptions {
 public:
  explicit RawOptions(CommandLine& command_line);
  RawOptions(const RawOptions&) = delete;
  RawOptions& operator=(const RawOptions&) = delete;

  /// After parsing. Throws UsageError if the options contradict each other.
  RawOverrides overrides() const;

 private:
  RawOverrides overrides_;
  bool filterbank_ = false;
  bool psrfits_ = false;
  std::string signedness_;
};

}  // namespace stretto
