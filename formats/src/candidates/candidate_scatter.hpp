// The significance of a sifting's candidates against their periods and their DMs.
#pragma once

#include <string>

#include "stretto/formats/candidates/sifted_list.hpp"

namespace stretto {

/// The id, in a page, of the plot of kept[position] or, if it has none, of its row.
std::string candidate_anchor(std::size_t position);

/// Both plots, and their key. They show the first `listed` of the kept candidates.
std::string candidate_scatter_html(const CandidateList& list, std::size_t listed);

}  // namespace stretto
