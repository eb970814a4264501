#pragma once

#include "stretto/formats/base/file.hpp"

namespace stretto {

/// Tells apart the files that the steps of a search hand on to each other: by suffix for the
/// formats that have one, and otherwise by how the file begins. Any other is unknown. Throws
/// InputError.
FileKind kind_of(const Path& path);

}  // namespace stretto
