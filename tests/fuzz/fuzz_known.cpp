#include <cmath>

#include "fuzzing.hpp"
#include "stretto/formats/candidates/known_list.hpp"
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
  const KnownPulsars known{known_pulsars_in(catalogue)};
  for (const KnownPulsar& pulsar : known.pulsars) {
    require(pulsar.period_s > 0.0 && pulsar.dm.value_or(0.0) >= 0.0, "a pulsar is possible");
  }
  Candidate candidate;
  candidate.r = 1000.0;
  candidate.harmonics = 2;
  identify(known, {30.0, 100.0, 1e-3, {}, SkyPosition{10.0, 20.0}}, candidate);
}

}  // namespace
}  // namespace stretto::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  return stretto::fuzz::try_input(data, size, stretto::fuzz::parse);
}
