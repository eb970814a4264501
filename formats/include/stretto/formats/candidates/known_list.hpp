// The pulsars of a catalogue, as candidates are compared with them.
#pragma once

#include <vector>

#include "stretto/candidates/known_pulsars.hpp"
#include "stretto/formats/timing/catalogue.hpp"

namespace stretto {

std::vector<KnownPulsar> known_pulsars_in(const Catalogue& catalogue);

}  // namespace stretto
