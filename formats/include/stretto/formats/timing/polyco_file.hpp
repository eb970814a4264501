// TEMPO's polyco.dat.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "stretto/formats/base/file.hpp"
#include "stretto/timing/polycos.hpp"

namespace stretto {

std::string format_polycos(std::span<const Polyco> polycos);

/// Reads the files of TEMPO, tempo2 and PINT. `text` is as read_text() gives it. Throws InputError.
std::vector<Polyco> parse_polycos(std::string_view text, const Path& origin);

}  // namespace stretto
