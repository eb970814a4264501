#pragma once

#include "common/cli/tool.hpp"
#include "common/options/catalogue_option.hpp"
#include "stretto/candidates/known_pulsars.hpp"

namespace stretto {

/// The sifting options. They are named after the constants in PRESTO's sifting script.
class SiftOptions : OptionGroup {
 public:
  explicit SiftOptions(Tool& tool);

  /// Throws UsageError.
  SiftSettings settings() const;
  /// Reads the catalogue that --known names, if any. Throws UsageError and InputError.
  KnownPulsars known_pulsars() const;
  const CatalogueOption& catalogue() const { return catalogue_; }

 private:
  CommandLine& command_line_;
  SiftSettings settings_;
  CatalogueOption catalogue_;
  KnownPulsars known_;
};

}  // namespace stretto
