#include "library/beam/searches.hpp"

#include "stretto/accel/accel_search.hpp"
#include "stretto/single_pulse/single_pulse_search.hpp"

namespace stretto {

std::vector<std::shared_ptr<const Search>> make_searches(
    const BeamConfig& config, const Observation& observation,
    const std::optional<BarycentricTrack>& track, int threads) {
  std::vector<std::shared_ptr<const Search>> searches;
  ZapSettings zapping = config.accel.zapping.settings({&observation, 1});
  if (track && !config.accel.keeps_zapping_velocity) {
    zapping.velocity = track->velocity;
  }
  searches.push_back(make_accel_search(config.accel.settings, zapping, threads));
  if (const auto& pulses = config.pulses) {
    searches.push_back(std::make_shared<SinglePulseSearch>(pulses->settings, pulses->low_dm));
  }
  return searches;
}

}  // namespace stretto
