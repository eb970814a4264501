// A source's evidence in words.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "stretto/search/source_evidence.hpp"

namespace stretto {

/// The word for it in the JSON and the CSV.
std::string_view name_of(Nature nature);
std::optional<Nature> nature_named(std::string_view name);

/// Its numbers, under their names in the JSON and the CSV.
std::vector<std::pair<std::string_view, double>> named_numbers(const SourceEvidence& evidence);

/// Why it has that nature, in one sentence.
std::string explain(const SourceEvidence& evidence);

}  // namespace stretto
