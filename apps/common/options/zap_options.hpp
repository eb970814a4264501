#pragma once

#include <string>

#include "common/cli/tool.hpp"
#include "common/options/catalogue_option.hpp"
#include "stretto/formats/series/series_files.hpp"
#include "stretto/formats/spectrum/birdie_list.hpp"

namespace stretto {

/// The option that names a birdie list, and -baryv.
class ZapOptions : OptionGroup {
 public:
  /// `list_option` is the first option's name, which differs among PRESTO's tools.
  ZapOptions(Tool& tool, std::string list_option);

  /// Reads the birdie list, if one was given, and looks up the pulsars that it names in
  /// `catalogue`. Throws InputError.
  ZapConfig config(const CatalogueOption& catalogue) const;
  /// Turns config() into the zapping settings for the observations that `files` come from.
  ZapSettings settings(const CatalogueOption& catalogue, const SeriesFiles& files) const;

 private:
  Tool& tool_;
  std::string list_option_;
  std::string list_;
  double velocity_ = 0.0;
};

}  // namespace stretto
