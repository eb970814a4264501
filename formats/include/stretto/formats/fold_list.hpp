// Sift's list or its JSON, as candidates to fold.
#pragma once

#include <string_view>
#include <vector>

#include "stretto/formats/sifted_list.hpp"

namespace stretto {

struct ListedCandidate {
  SiftedRow row;
  double duration_s = 0.0;  ///< Of the series that was searched, padding included.
};

/// `text` is as read_text() gives it; `origin` names it in errors. Throws InputError.
std::vector<ListedCandidate> parse_fold_list(std::string_view text, const Path& origin);

}  // namespace stretto
