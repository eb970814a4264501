#pragma once

#include <string>

#include "common/cli/tool.hpp"
#include "common/options/catalogue_option.hpp"
#include "stretto/formats/series/series_files.hpp"
#include "stretto/formats/spectrum/birdie_list.hpp"

namespace stretto {

/// The option that names a list of birdies, and -baryv.
class ZapOptions {
 public:
  /// PRESTO's name for the first differs from tool to tool.
  ZapOptions(Tool& tool, std::string list_option);

  /// After Tool::parse(): reads the list, if one was given. The pulsars that it names are looked up
  /// in `catalogue`. Throws InputError.
  ZapConfig config(const CatalogueOption& catalogue) const;
  /// The same, for the observations that `files` come from.
  ZapSettings settings(const CatalogueOption& catalogue, const SeriesFiles& files) const;

 private:
  Tool& tool_;
  std::string list_option_;
  std::string list_;
  double velocity_ = 0.0;
};

}  // namespace stretto
