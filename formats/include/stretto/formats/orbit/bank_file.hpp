// A bank of orbits as text, in the layout of peasoup's -K.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "stretto/formats/base/file.hpp"
#include "stretto/orbit/orbit_bank.hpp"

namespace stretto {

std::string format_bank(const OrbitBank& bank);

/// A line has the orbital rate (rad/s), a sin i (s) and phase (rad), and perhaps the longitude of
/// periastron (rad) and the eccentricity. `text` is as read_text() gives it. Both throw InputError.
std::vector<OrbitTemplate> parse_bank(std::string_view text, const Path& origin);
std::vector<OrbitTemplate> read_bank(const Path& path);

}  // namespace stretto
