#pragma once

#include <cstdint>
#include <type_traits>

#include "stretto/base/types.hpp"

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

/// The events that one pulse left at many DMs, times and widths.
struct PulseCluster {
  PulseEvent peak;  ///< The strongest event.
  double low_dm = 0.0;
  double high_dm = 0.0;
  float undispersed_snr = 0.0F;  ///< The best S/N near DM 0, or 0 if no event is there.
};

}  // namespace stretto
