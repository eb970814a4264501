// Reads any candidate file into one common form, for comparison.
#pragma once

#include <optional>
#include <vector>

#include "stretto/base/error.hpp"
#include "stretto/formats/inspect/file_kind.hpp"
#include "stretto/inspect/comparison.hpp"

namespace stretto {

/// A field is empty if the file's format does not record it.
struct Listing {
  std::vector<ListEntry> entries;
  std::optional<double> dm;
  std::optional<double> duration_s;
  std::optional<double> threshold;
};

/// Reads the entries from `path`. If the standard needs values that this file lacks (the sigma
/// threshold, or the sigmas of a .cand), they are read from the same search's other files. Throws
/// InputError.
Listing read_listing(const Path& path, FileKind kind, Standard standard,
                     const WarningHandler& warn);

}  // namespace stretto
