// PRESTO's .mask and .stats. Readers throw InputError; `origin` names the bytes in errors.
#pragma once

#include <string>
#include <string_view>

#include "stretto/formats/base/file.hpp"
#include "stretto/rfi/rfi_mask.hpp"

namespace stretto {

/// The most cells in a mask. A .mask lists only what is masked, so its size does not bound them.
inline constexpr Index kMaxMaskCells = Index{1} << 30;

RfiMask parse_mask(std::string_view bytes, const Path& origin);
std::string format_mask(const RfiMask& mask);
RfiMask read_mask(const Path& path);

/// Throws if a mean or deviation is not finite.
CellStatistics parse_statistics(std::string_view bytes, const Path& origin);
std::string format_statistics(const CellStatistics& statistics);
CellStatistics read_statistics(const Path& path);

/// An .rfi that lists no periodic signals. PRESTO's rfifind -nocompute needs one beside the mask.
std::string format_no_periodicities(const RfiMask& mask);

struct MaskAndStatistics {
  RfiMask mask;
  CellStatistics statistics;  ///< On the mask's grid.
};

/// A .mask, and the .stats of the same root, which holds the replacement levels.
MaskAndStatistics read_mask_and_statistics(const Path& mask_path);

}  // namespace stretto
