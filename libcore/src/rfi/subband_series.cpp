#include "stretto/rfi/subband_series.hpp"

#include <algorithm>

#include "stretto/base/dispersion.hpp"

namespace stretto {

std::vector<double> SubbandGrid::delays_per_dm_s(const std::vector<double>& freq_mhz) const {
  std::vector<double> delays(count());
  for (int subband = 0; subband < count(); ++subband) {
    const Range own = channels_of(subband);
    for (Index channel = own.begin; channel < own.end; ++channel) {
      delays[subband] +=
          dispersion_delay_s(1.0, freq_mhz[channel]) / static_cast<double>(own.size());
    }
  }
  return delays;
}

int subband_downsample(Index spectra, double sample_time_s) {
  constexpr double kLongestSample_s = 250e-6;
  constexpr Index kMaxSamples = Index{1} << 24;
  constexpr double kMaxForSpeed = 64.0;
  const auto for_speed =
      static_cast<Index>(std::min(kLongestSample_s / sample_time_s, kMaxForSpeed));
  return static_cast<int>(std::max({Index{1}, for_speed, ceil_div(spectra, kMaxSamples)}));
}

}  // namespace stretto
