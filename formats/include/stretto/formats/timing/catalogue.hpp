// Known pulsars, from the ATNF catalogue, ephemerides or a user's table. docs/candidates.md
// describes the forms.
#pragma once

#include <string_view>
#include <vector>

#include "stretto/formats/base/file.hpp"
#include "stretto/timing/catalogue_pulsar.hpp"

namespace stretto {

/// Names match in any case, and their J or B may be left out.
bool is_same_name(std::string_view a, std::string_view b);

struct Catalogue {
  std::vector<CataloguePulsar> pulsars;
  Index without_period = 0;  ///< The number of entries left out because they have no period.

  /// Returns null if there is none.
  const CataloguePulsar* find(std::string_view name) const;
};

/// `text` is as read_text() gives it; `origin` names it in errors. Throws InputError.
Catalogue parse_catalogue(std::string_view text, const Path& origin);

/// Reads a file, or the .par files in a folder. Throws InputError, also if no pulsar has a period.
Catalogue read_catalogue(const Path& path);

}  // namespace stretto
