// Judges the terms of an ephemeris that Stretto does not evaluate.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "stretto/timing/ephemeris.hpp"
#include "timing/parameter_reader.hpp"

namespace stretto {

/// Returns the parameters that are not `used`, apart from those that have no bearing on the phase.
/// `ephemeris` holds the used ones.
std::vector<OmittedTerm> omitted_terms(const ParameterReader& reader,
                                       const std::set<std::string>& used,
                                       const Ephemeris& ephemeris);

}  // namespace stretto
