#pragma once

#include "stretto/single_pulse/pulse_finder.hpp"

namespace stretto {

using SinglePulseFactory = Factory<PulseFinder>;

}  // namespace stretto
