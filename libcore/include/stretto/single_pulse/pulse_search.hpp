// The pipeline from time series to single-pulse events.
#pragma once

#include <vector>

#include "stretto/backend/resources.hpp"
#include "stretto/search/pulse_event.hpp"
#include "stretto/series/series_source.hpp"
#include "stretto/single_pulse/pulse_plan.hpp"

namespace stretto {

struct PulseResult {
  std::vector<PulseEvent> events;  ///< By sample.
  Index dropped_events = 0;        ///< The number of weakest events beyond settings.max_events.
  Index bad_blocks = 0;            ///< Blocks skipped because their noise level is an outlier.
  Index refitted_blocks = 0;  ///< Blocks fitted again, robustly, because they may hold a pulse.
};

/// Several threads may call a sink at once, for different items.
class PulseSink : public FailureSink {
 public:
  /// The DM to record in the item's events.
  virtual double dm(Index item) const = 0;
  /// Whether a rung of a wide search is wanted for the item. If not, nor are the later ones.
  virtual bool wants(Index /*item*/, const PulsePlan& /*rung*/) const { return true; }
  virtual void write(Index item, const PulsePlan& plan, PulseResult result) = 0;
};

/// Searches the recorded samples of each item, which is a time series of any length, odd or even.
/// An item that is already on the device is searched in place, and left unchanged.
void find_pulses(const Resources& resources, const PulseSettings& settings,
                 const SeriesSource& source, PulseSink& sink);

/// The device memory that find_pulses() needs on one worker, for series of this shape that are
/// already on the device. For other series, add the size of one series.
Index pulse_search_bytes(const Resources& resources, const PulseSettings& settings,
                         const SeriesShape& shape, const std::vector<Range>& recorded);

}  // namespace stretto
