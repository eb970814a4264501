// The pictures of one pulse: its dedispersed dynamic spectrum, and its S/N over DM and time.
#pragma once

#include <span>
#include <vector>

#include "stretto/single_pulse/raw_pulse.hpp"

namespace stretto {

class CleaningPlan;

/// Values are in deviations of the noise beside the pulse, and NaN where there are no data.
struct Waterfall {
  PulseEvent event;
  int rows = 0;
  int columns = 0;
  std::vector<float> pixels = {};    ///< [row from the lowest frequency][column]
  std::vector<float> profile = {};   ///< [column]: of the whole band.
  std::vector<float> spectrum = {};  ///< [row]: of the columns under the boxcar.
  /// [DM][column]: the boxcar's S/N. The DMs are evenly spaced, and times are at the band's middle.
  std::vector<float> dm_time = {};
  double low_dm = 0.0;  ///< The outer edges of those.
  double high_dm = 0.0;
  double start_s = 0.0;  ///< The first column's leading edge, from the middle of the boxcar.
  double column_s = 0.0;
  std::vector<double> freq_mhz = {};  ///< [channel]: centres. The rows share the channels equally.
  double channel_width_mhz = 0.0;
};

/// Reads only the spectra that the pictures need. A stronger pulse gets finer pixels. Each channel
/// is scaled by its own noise. Samples that `cleaning` masks or ignores are left out, but nothing
/// is clipped.
std::vector<Waterfall> make_waterfalls(const RawSource& source, const CleaningPlan* cleaning,
                                       std::span<const RawPulse> pulses, int threads,
                                       GranuleSums* granules = nullptr);

}  // namespace stretto
