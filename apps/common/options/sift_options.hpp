#pragma once

#include <string>

#include "common/cli/command_line.hpp"
#include "stretto/candidates/known_pulsars.hpp"
#include "stretto/candidates/sifting.hpp"

namespace stretto {

/// An option for each setting of sifting, named as the constants in PRESTO's script.
class SiftOptions {
 public:
  explicit SiftOptions(CommandLine& command_line);

  /// After CommandLine::parse(). Throws UsageError.
  SiftSettings settings() const;
  /// The same: reads the list that --known names, if any. Throws InputError too.
  KnownPulsars known_pulsars() const;

 private:
  CommandLine& command_line_;
  SiftSettings settings_;
  bool strict_low_dm_ = false;
  bool keep_harmonics_ = false;
  std::string known_file_;
  KnownPulsars known_;
};

}  // namespace stretto
