#pragma once

#include "stretto/formats/base/file.hpp"

namespace stretto {

/// Identifies the files that the steps of a search pass on: by suffix if the format has one, and
/// otherwise by the first bytes. Any other file is `unknown`. Throws InputError.
FileKind kind_of(const Path& path);

}  // namespace stretto
