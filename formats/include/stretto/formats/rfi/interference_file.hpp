// What full cleaning measured, saved so that every shard and every rerun of a search cleans alike.
// docs/search.md describes the format.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "stretto/formats/base/file.hpp"
#include "stretto/rfi/cleaning_plan.hpp"

namespace stretto {

/// `search_id` stands for the data, the settings and the mask that it was measured with.
std::string format_interference(const Interference& interference, std::uint64_t search_id);

/// Throws InputError if the file is damaged, or has another `search_id`.
Interference parse_interference(std::string_view bytes, const Path& origin,
                                std::uint64_t search_id);

}  // namespace stretto
