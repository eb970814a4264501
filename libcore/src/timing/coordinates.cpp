#include "stretto/timing/coordinates.hpp"

#include <erfa.h>
#include <erfam.h>

namespace stretto {

SkyPosition from_ecliptic(double longitude_deg, double latitude_deg) {
  double ra = 0.0;
  double dec = 0.0;
  double direction[3];
  double tilt[3][3];
  eraS2c(longitude_deg * ERFA_DD2R, latitude_deg * ERFA_DD2R, direction);
  eraIr(tilt);
  eraRx(-eraObl06(ERFA_DJ00, 0.0), tilt);
  eraRxp(tilt, direction, direction);
  eraC2s(direction, &ra, &dec);
  return {eraAnp(ra) * ERFA_DR2D, dec * ERFA_DR2D};
}

SkyPosition from_galactic(double longitude_deg, double latitude_deg) {
  double ra = 0.0;
  double dec = 0.0;
  eraG2icrs(longitude_deg * ERFA_DD2R, latitude_deg * ERFA_DD2R, &ra, &dec);
  return {ra * ERFA_DR2D, dec * ERFA_DR2D};
}

GalacticPosition to_galactic(const SkyPosition& position) {
  double longitude = 0.0;
  double latitude = 0.0;
  eraIcrs2g(position.ra_deg * ERFA_DD2R, position.dec_deg * ERFA_DD2R, &longitude, &latitude);
  return {longitude * ERFA_DR2D, latitude * ERFA_DR2D};
}

}  // namespace stretto
