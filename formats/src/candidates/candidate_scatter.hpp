// Scatter plots of sifted candidates: sigma against period, and sigma against DM.
#pragma once

#include <string>

#include "stretto/formats/candidates/sifted_list.hpp"

namespace stretto {

/// The HTML id of the fold plot of kept[position] or, if it has none, of its table row.
std::string candidate_anchor(std::size_t position);

/// Returns both plots and their legend. They show the first `listed` of the kept candidates.
std::string candidate_scatter_html(const CandidateList& list, std::size_t listed);

}  // namespace stretto
