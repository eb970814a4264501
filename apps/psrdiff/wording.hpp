// Formats comparisons as whole lines of text, each indented by two spaces.
#pragma once

#include <span>
#include <string>

#include "stretto/inspect/comparison.hpp"

namespace stretto {

std::string describe(const SampleComparison& comparison, Domain domain, Standard standard);

/// Lists the first 10 discrepancies that break the standard or, if `verbose`, every discrepancy.
std::string describe(const ListComparison& comparison, std::span<const ListEntry> a,
                     std::span<const ListEntry> b, bool verbose);

std::string describe(const Agreement& agreement, Standard standard);

}  // namespace stretto
