// A user's list of known pulsars. docs/candidates.md describes it.
#pragma once

#include <string_view>
#include <vector>

#include "stretto/candidates/known_pulsars.hpp"
#include "stretto/formats/base/file.hpp"

namespace stretto {

/// `text` is as read_text() gives it; `origin` names it in errors. Both throw InputError.
std::vector<KnownPulsar> parse_known_pulsars(std::string_view text, const Path& origin);
std::vector<KnownPulsar> read_known_pulsars(const Path& path);

}  // namespace stretto
