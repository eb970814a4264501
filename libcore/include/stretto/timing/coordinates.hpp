// Equatorial positions from the other coordinates that catalogues use.
#pragma once

#include "stretto/base/observation.hpp"

namespace stretto {

/// From the ecliptic and equinox of J2000.
SkyPosition from_ecliptic(double longitude_deg, double latitude_deg);
SkyPosition from_galactic(double longitude_deg, double latitude_deg);

}  // namespace stretto
