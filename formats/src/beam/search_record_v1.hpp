#pragma once

#include "base/json_reader.hpp"
#include "stretto/formats/beam/search_record.hpp"

namespace stretto {

/// Reads version 1 of search.json, which holds its settings in phrases. Throws InputError.
SearchIdentity migrate_version_1(const JsonObject& root, const Path& origin);

}  // namespace stretto
