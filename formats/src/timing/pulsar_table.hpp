// Tables with a pulsar in each row: a user's own, and those that psrcat prints.
#pragma once

#include <string_view>
#include <vector>

#include "stretto/formats/timing/par_file.hpp"

namespace stretto {

/// `text` is as read_text() gives it. Throws InputError.
std::vector<PulsarParameters> parse_pulsar_table(std::string_view text, const Path& origin);

}  // namespace stretto
