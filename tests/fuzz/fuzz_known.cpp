#include <cmath>

#include "fuzzing.hpp"
#include "stretto/candidates/known_pulsars.hpp"
#include "stretto/formats/spectrum/birdie_list.hpp"

namespace stretto::fuzz {
namespace {

void parse(std::string_view text) {
  const Catalogue catalogue = parse_catalogue(text, "x.txt");
  for (const CataloguePulsar& pulsar : catalogue.pulsars) {
    require(catalogue.find(pulsar.names.front()) != nullptr, "a pulsar is found by its name");
    const ZapBand band = bands_of_pulsar(pulsar, 1, std::vector<Observation>(1)).front();
    require(band.width_hz >= 0.0 && std::isfinite(band.freq_hz + band.width_hz),
            "a pulsar can be zapped");
  }
  const KnownPulsars known{catalogue.pulsars};
  for (const CataloguePulsar& pulsar : known.pulsars) {
    require(pulsar.spin.freq_hz > 0.0 && pulsar.dm.value_or(0.0) >= 0.0, "a pulsar is possible");
  }
  FourierCandidate candidate;
  candidate.r = 1000.0;
  candidate.harmonics = 2;
  Candidate found = to_candidate(candidate, 100.0);
  found.stretch.epoch = Mjd{60000};
  identify(known, found, SkyPosition{10.0, 20.0});
}

}  // namespace
}  // namespace stretto::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  return stretto::fuzz::try_input(data, size, stretto::fuzz::parse);
}
