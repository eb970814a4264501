#include "stretto/formats/candidates/known_list.hpp"

namespace stretto {

std::vector<KnownPulsar> known_pulsars_in(const Catalogue& catalogue) {
  std::vector<KnownPulsar> known;
  known.reserve(catalogue.pulsars.size());
  for (const CataloguePulsar& pulsar : catalogue.pulsars) {
    known.push_back({pulsar.names.front(), 1.0 / pulsar.spin.freq_hz, pulsar.dm, pulsar.position});
  }
  return known;
}

}  // namespace stretto
