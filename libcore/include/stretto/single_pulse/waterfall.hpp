// The dedispersed dynamic spectrum around one pulse.
#pragma once

#include <vector>

#include "stretto/raw/raw_source.hpp"
#include "stretto/search/pulse_event.hpp"

namespace stretto {

class CleaningPlan;
class DedispersionPlan;

/// Where a pulse lies in the raw data.
struct RawPulse {
  PulseEvent event;
  Range spectra;          ///< Its boxcar, in the highest channel.
  double velocity = 0.0;  ///< See BarycentricTrack. It applies to the DM.
};

/// Locates an event of this plan's series, which may be downsampled, barycentred or start late.
RawPulse locate_pulse(const DedispersionPlan& plan, const RawShape& raw, const PulseEvent& event);

/// Values are in deviations of the noise beside the pulse, and NaN where there are no data.
struct Waterfall {
  PulseEvent event;
  int rows = 0;
  int columns = 0;
  std::vector<float> pixels;    ///< [row from the lowest frequency][column]
  std::vector<float> profile;   ///< [column]: of the whole band.
  std::vector<float> spectrum;  ///< [row]: of the columns under the boxcar.
  Range on_pulse;               ///< Those columns.
  double channel_noise = 1.0;   ///< The profile's deviation if its channels were independent.
  double start_s = 0.0;         ///< The first column's leading edge, from the middle of the boxcar.
  double column_s = 0.0;
  std::vector<double> freq_mhz = {};  ///< [channel]: centres. The rows share the channels equally.
  double channel_width_mhz = 0.0;
};

/// Reads only the spectra that the picture needs. A stronger pulse gets finer pixels. Each channel
/// is scaled by its own noise. Samples that `cleaning` masks or ignores are left out, but nothing
/// is clipped.
Waterfall make_waterfall(const RawSource& source, const RawPulse& pulse,
                         const CleaningPlan* cleaning = nullptr);

/// Whether the profile shows at least a third of the event's S/N, or has too few data to tell.
/// Clipping a drifting baseline leaves steps and spikes in a series that are not in the raw data.
/// `block_samples` is the block length of the search.
bool confirms_event(const Waterfall& waterfall, int block_samples);

}  // namespace stretto
