// What full cleaning measures in a beam, kept in its search's folder.
#pragma once

#include "library/beam/beam.hpp"
#include "library/beam/search_directory.hpp"

namespace stretto {

/// Returns the saved measurements, after making them if they are missing or damaged. Of several
/// shards that make them at once, all use the first one's. The beam has its mask already.
Interference ensure_interference(const Beam& beam, const SearchDirectory& directory,
                                 const Resources& resources, const WarningHandler& warn);

}  // namespace stretto
