#pragma once

#include "psrsearch/candidates.hpp"
#include "psrsearch/search_folder.hpp"

namespace stretto {

/// Folds the first candidates of the list and its low-DM suspects into the folder, and gives it the
/// folds. What fails is reported, and not thrown. Returns whether all were folded.
bool fold_best(const Beam& beam, const RemovedSamples& removed, CandidateList& list,
               const SearchFolder& folder, SearchOptions& options);

}  // namespace stretto
