#pragma once

#include "common/command_line.hpp"
#include "stretto/sifting.hpp"

namespace stretto {

/// An option for each setting of sifting, named as the constants in PRESTO's script.
class SiftOptions {
 public:
  explicit SiftOptions(CommandLine& command_line);

  /// After CommandLine::parse(). Throws UsageError.
  SiftSettings settings() const;

 private:
  CommandLine& command_line_;
  SiftSettings settings_;
  bool strict_low_dm_ = false;
  bool keep_harmonics_ = false;
};

}  // namespace stretto
