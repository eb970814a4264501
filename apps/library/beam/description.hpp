// A beam and its search, in words for the report and the dry run.
#pragma once

#include <vector>

#include "library/beam/beam.hpp"
#include "stretto/base/detail.hpp"

namespace stretto {

std::vector<Detail> describe_observation(const RawData& raw);
std::vector<Detail> describe_search(const Beam& beam);
std::vector<Detail> describe_cleaning(const Beam& beam);

}  // namespace stretto
