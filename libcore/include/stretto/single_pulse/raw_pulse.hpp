// Where a single pulse lies in the raw data.
#pragma once

#include <map>
#include <vector>

#include "stretto/raw/raw_source.hpp"
#include "stretto/search/pulse_event.hpp"

namespace stretto {

class DedispersionPlan;

struct RawPulse {
  PulseEvent event;
  Range spectra;          ///< Its boxcar, in the highest channel.
  double velocity = 0.0;  ///< See BarycentricTrack. It applies to the DM.

  double middle() const { return 0.5 * static_cast<double>(spectra.begin + spectra.end); }
};

/// Locates an event of this plan's series, which may be downsampled, barycentred or start late.
RawPulse locate_pulse(const DedispersionPlan& plan, const RawShape& raw, const PulseEvent& event);

/// Sums in time of some raw data, from which wide pulses are measured. Calls that are given the
/// same one, with the same data and cleaning, share the work. It grows to a gibibyte at most.
struct GranuleSums {
  /// [page][granule][channel]: the sum of its samples, or NaN if any is masked.
  std::map<Index, std::vector<float>> pages;
};

}  // namespace stretto
