// One saved pass of a beam's search, from which it can be resumed or merged. docs/search.md has the
// format.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "stretto/beam/beam_search.hpp"
#include "stretto/formats/base/file.hpp"

namespace stretto {

struct SavedPass {
  std::uint64_t search_id = 0;  ///< Ties it to the search that it is part of.
  PassResult pass;
};

/// What a pass of version 1 does not say of itself, and its search's record does.
struct UntaggedPassLayout {
  std::string periodic_method;
  std::vector<double> durations_s;  ///< [trial]
};

std::string format_pass(const PassResult& pass, std::uint64_t search_id);
/// Both read every version, and throw InputError for any damage.
SavedPass parse_pass(std::string_view bytes, const Path& origin, const UntaggedPassLayout& layout);
SavedPass read_pass(const Path& path, const UntaggedPassLayout& layout);

}  // namespace stretto
