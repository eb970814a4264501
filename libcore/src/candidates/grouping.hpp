#pragma once

#include <span>
#include <vector>

#include "stretto/search/candidate.hpp"

namespace stretto {

/// Takes signals from the strongest down. Each is a source of its own, unless the sources so far
/// explain its lines. Returns each source's signals, with the one that stands for it first.
std::vector<std::vector<Candidate*>> group_by_source(std::span<Candidate* const> signals);

}  // namespace stretto
