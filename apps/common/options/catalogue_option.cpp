#include "common/options/catalogue_option.hpp"

#include <fmt/format.h>

namespace stretto {

void CatalogueOption::declare() {
  tool_.command_line().file("known", path_,
                            "Known pulsars: psrcat's database or output, a .par file or a folder "
                            "of them, or rows of 'NAME PERIOD DM [RA DEC]'");
}

const Catalogue& CatalogueOption::get() const {
  if (catalogue_) {
    return *catalogue_;
  }
  if (path_.empty()) {
    return catalogue_.emplace();
  }
  const Catalogue& catalogue = catalogue_.emplace(read_catalogue(path_));
  const std::size_t count = catalogue.pulsars.size();
  tool_.console().note(fmt::format(
      "{}: read {} known pulsar{}{}", path_, count, count == 1 ? "" : "s",
      catalogue.without_period == 0
          ? ""
          : fmt::format(", and skipped {} without a period", catalogue.without_period)));
  return catalogue;
}

}  // namespace stretto
