// Equatorial positions, and the other coordinates that catalogues use.
#pragma once

#include "stretto/base/observation.hpp"

namespace stretto {

/// From the ecliptic of J2000, as pulsar timing defines it: the equator, tilted about the equinox.
SkyPosition from_ecliptic(double longitude_deg, double latitude_deg);
SkyPosition from_galactic(double longitude_deg, double latitude_deg);

struct GalacticPosition {
  double longitude_deg = 0.0;
  double latitude_deg = 0.0;
};

GalacticPosition to_galactic(const SkyPosition& position);

}  // namespace stretto
