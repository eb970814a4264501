// Lists of birdies: PRESTO's .zaplist, and the .birds that it is made from.
#pragma once

#include <string_view>
#include <vector>

#include "stretto/base/error.hpp"
#include "stretto/formats/base/file.hpp"
#include "stretto/spectrum/zapping.hpp"

namespace stretto {

/// A line is `[B] frequency width`, in Hz. If the name of `origin` ends in .birds, it may go on
/// with `harmonics [grow [barycentric]]`, and gives a birdie for each harmonic. Lines that name a
/// pulsar are left out, with a warning. `text` is as read_text() gives it. Throws InputError.
std::vector<ZapBand> parse_birdies(std::string_view text, const Path& origin,
                                   const WarningHandler& warn);

std::vector<ZapBand> read_birdies(const Path& path, const WarningHandler& warn);

}  // namespace stretto
