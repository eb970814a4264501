#pragma once

#include "common/cli/tool.hpp"
#include "common/options/catalogue_option.hpp"
#include "stretto/candidates/known_pulsars.hpp"

namespace stretto {

/// An option for each setting of sifting, named as the constants in PRESTO's script.
class SiftOptions {
 public:
  explicit SiftOptions(Tool& tool);

  /// After CommandLine::parse(). Throws UsageError.
  SiftSettings settings() const;
  /// The same: reads the list that --known names, if any. Throws InputError too.
  KnownPulsars known_pulsars() const;
  const CatalogueOption& catalogue() const { return catalogue_; }

 private:
  CommandLine& command_line_;
  SiftSettings settings_;
  bool strict_low_dm_ = false;
  bool keep_harmonics_ = false;
  CatalogueOption catalogue_;
  KnownPulsars known_;
};

}  // namespace stretto
