#include "fuzzing.hpp"
#include "stretto/formats/candidates/known_list.hpp"

namespace stretto::fuzz {
namespace {

void parse(std::string_view text) {
  const KnownPulsars known{parse_known_pulsars(text, "x.txt")};
  for (const KnownPulsar& pulsar : known.pulsars) {
    require(pulsar.period_s > 0.0 && pulsar.dm.value_or(0.0) >= 0.0, "a pulsar is possible");
  }
  FourierCandidate candidate;
  candidate.r = 1000.0;
  candidate.harmonics = 2;
  identify(known, {30.0, 100.0, 1e-3, {}, SkyPosition{10.0, 20.0}}, candidate);
}

}  // namespace
}  // namespace stretto::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  return stretto::fuzz::try_input(data, size, stretto::fuzz::parse);
}
