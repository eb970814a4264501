#pragma once

#include <functional>
#include <string>
#include <vector>

#include "common/cli/tool.hpp"
#include "common/options/catalogue_option.hpp"
#include "stretto/formats/series/series_files.hpp"
#include "stretto/spectrum/zapping.hpp"

namespace stretto {

/// The option that names a list of birdies, and -baryv.
class ZapOptions {
 public:
  /// PRESTO's name for the first differs from tool to tool.
  ZapOptions(Tool& tool, std::string list_option);

  /// After Tool::parse(): reads the list, if one was given. The pulsars that it names are looked up
  /// in `catalogue`, for the dates of `observations`, which is called only then. Throws InputError.
  ZapSettings settings(const CatalogueOption& catalogue,
                       const std::function<std::vector<Observation>()>& observations) const;
  /// The same, for the observations that `files` come from.
  ZapSettings settings(const CatalogueOption& catalogue, const SeriesFiles& files) const;

 private:
  Tool& tool_;
  std::string list_option_;
  std::string list_;
  double velocity_ = 0.0;
};

}  // namespace stretto
