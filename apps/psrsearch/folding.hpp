#pragma once

#include <optional>
#include <vector>

#include "psrsearch/beam.hpp"
#include "psrsearch/search_folder.hpp"
#include "stretto/formats/sifted_list.hpp"

namespace stretto {

/// Folds the first candidates of the list into the folder. One that fails is reported, and has no
/// note.
std::vector<std::optional<FoldNote>> fold_best(const Beam& beam, const SiftRecord& record,
                                               const SearchFolder& folder, SearchOptions& options);

}  // namespace stretto
