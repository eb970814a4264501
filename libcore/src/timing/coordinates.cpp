#include "stretto/timing/coordinates.hpp"

#include <erfa.h>
#include <erfam.h>

namespace stretto {

SkyPosition from_ecliptic(double longitude_deg, double latitude_deg) {
  double ra = 0.0;
  double dec = 0.0;
  eraEceq06(ERFA_DJ00, 0.0, longitude_deg * ERFA_DD2R, latitude_deg * ERFA_DD2R, &ra, &dec);
  return {ra * ERFA_DR2D, dec * ERFA_DR2D};
}

SkyPosition from_galactic(double longitude_deg, double latitude_deg) {
  double ra = 0.0;
  double dec = 0.0;
  eraG2icrs(longitude_deg * ERFA_DD2R, latitude_deg * ERFA_DD2R, &ra, &dec);
  return {ra * ERFA_DR2D, dec * ERFA_DR2D};
}

}  // namespace stretto
