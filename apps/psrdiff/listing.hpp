// Any file of candidates, in the one form that is compared.
#pragma once

#include <optional>
#include <vector>

#include "stretto/base/error.hpp"
#include "stretto/formats/inspect/file_kind.hpp"
#include "stretto/inspect/comparison.hpp"

namespace stretto {

/// What the kind of file does not record is absent.
struct Listing {
  std::vector<ListEntry> entries;
  std::optional<double> dm;
  std::optional<double> duration_s;
  std::optional<double> threshold;
};

/// The entries come from the file itself. The other files of its search supply what it lacks and
/// the standard needs: the threshold, and the sigmas of a .cand. Throws InputError.
Listing read_listing(const Path& path, FileKind kind, Standard standard,
                     const WarningHandler& warn);

}  // namespace stretto
