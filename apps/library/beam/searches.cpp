#include "library/beam/searches.hpp"

#include <algorithm>

#include "stretto/accel/accel_search.hpp"
#include "stretto/ffa/slow_search.hpp"
#include "stretto/formats/dedisp/dedispersed_files.hpp"
#include "stretto/single_pulse/single_pulse_search.hpp"

namespace stretto {

std::vector<std::shared_ptr<const Search>> make_searches(
    const BeamConfig& config, const RawData& raw, Index dms, const Observation& observation,
    const std::optional<BarycentricTrack>& track, int threads) {
  std::vector<std::shared_ptr<const Search>> searches;
  ZapSettings zapping = config.birdies.zapping.settings({&observation, 1});
  if (track && !config.birdies.keeps_velocity) {
    zapping.velocity = track->velocity;
  }
  const auto add = [&](AccelSettings settings, int parts) {
    Segmentation segmentation = config.stretch;
    segmentation.parts = parts;
    if (!config.keeps_screened_peaks) {
      // The more series there are, the higher the list's threshold, and the less a deep screen
      // adds.
      constexpr Index kPeaksInBeam = 1'200'000;
      constexpr Index kLeastPeaks = 300;
      settings.screened_peaks =
          static_cast<int>(std::clamp<Index>(kPeaksInBeam / (dms * segmentation.segments()),
                                             kLeastPeaks, AccelSettings().screened_peaks));
    }
    searches.push_back(make_accel_search(settings, zapping, threads, segmentation));
  };
  for (const int parts : config.accel ? config.segments : std::vector<int>()) {
    add(*config.accel, parts);
  }
  if (config.orbits) {
    add(config.orbits->settings, 1);
  }
  if (config.slow) {
    const RawShape& shape = raw.shape();
    searches.push_back(make_slow_search(*config.slow, zapping, describe_raw(raw).sweep_s_per_dm(),
                                        shape.duration_s(), config.stretch));
  }
  if (const auto& pulses = config.pulses) {
    searches.push_back(std::make_shared<SinglePulseSearch>(pulses->settings, pulses->low_dm,
                                                           describe_raw(raw).sweep_s_per_dm()));
  }
  return searches;
}

}  // namespace stretto
