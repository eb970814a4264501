#pragma once

#include <optional>
#include <string>

#include "common/cli/tool.hpp"
#include "stretto/formats/timing/catalogue.hpp"

namespace stretto {

/// --known, which names the pulsars for labels and for the P lines of a list of birdies.
class CatalogueOption {
 public:
  explicit CatalogueOption(Tool& tool) : tool_(tool) {}
  CatalogueOption(const CatalogueOption&) = delete;
  CatalogueOption& operator=(const CatalogueOption&) = delete;

  /// Declares the option in the present section of the help.
  void declare();

  /// After Tool::parse(). It is empty without the option. The first call reads it, so that it may
  /// come through a pipe, and says how many pulsars it has. Throws InputError.
  const Catalogue& get() const;

 private:
  Tool& tool_;
  std::string path_;
  mutable std::optional<Catalogue> catalogue_;
};

}  // namespace stretto
