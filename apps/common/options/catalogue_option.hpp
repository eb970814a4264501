#pragma once

#include <optional>
#include <string>

#include "common/cli/tool.hpp"
#include "stretto/formats/timing/catalogue.hpp"

namespace stretto {

/// --known, the catalogue of known pulsars. It is used to label candidates, and to look up the
/// pulsars on the P lines of a birdie list.
class CatalogueOption : OptionGroup {
 public:
  explicit CatalogueOption(Tool& tool) : tool_(tool) {}

  /// Declares the option in the current section of --help.
  void declare();

  /// Returns the catalogue, which is empty without --known. Only the first call reads the file, so
  /// it may be a pipe; that call also prints the number of pulsars. Throws InputError.
  const Catalogue& get() const;

 private:
  Tool& tool_;
  std::string path_;
  mutable std::optional<Catalogue> catalogue_;
};

}  // namespace stretto
