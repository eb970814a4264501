#pragma once

#include <cstdint>
#include <optional>
#include <type_traits>

#include "stretto/base/types.hpp"
#include "stretto/search/source_evidence.hpp"

namespace stretto {

/// A boxcar that exceeds the threshold in one dedispersed series. Times are also given in seconds,
/// so that events of series with different sample times can be compared.
struct PulseEvent {
  double dm = 0.0;
  double time_s = 0.0;  ///< Of `sample`, from the start of the series.
  double width_s = 0.0;
  Index sample = 0;        ///< The boxcar begins width / 2 samples before it.
  std::int32_t width = 0;  ///< In samples.
  float snr = 0.0F;

  friend bool operator==(const PulseEvent&, const PulseEvent&) = default;
};

static_assert(std::is_trivially_copyable_v<PulseEvent> && sizeof(PulseEvent) == 40,
              "events may be stored as bytes, none of which is padding");

/// What the raw data say about a single pulse. docs/pulses.md explains each number.
struct BurstEvidence {
  Nature nature = Nature::undecided;
  double dm_error = 0.0;  ///< One standard deviation.
  double log10_odds_dm_zero = 0.0;
  double band_fraction = 1.0;
  double low_mhz = 0.0;  ///< The part of the band in which its S/N is measured.
  double high_mhz = 0.0;
  PulseEvent searched = {};  ///< Its strongest event, as the search found it.
};

/// The events that one pulse left at many DMs, times and widths.
struct PulseCluster {
  /// The strongest event. With evidence, its DM, time_s, width_s and S/N are those of the raw data.
  PulseEvent peak;
  double low_dm = 0.0;
  double high_dm = 0.0;
  float undispersed_snr = 0.0F;  ///< The best S/N near DM 0, or 0 if no event is there.

  // These are known only where the raw data are.
  std::optional<double> arrival_s = {};  ///< From their start, in their highest channel.
  std::optional<BurstEvidence> evidence = {};
  int source = 0;  ///< The number of its BurstSource, from 1; or 0.
};

}  // namespace stretto
