// The pipeline from time series to single-pulse events.
#pragma once

#include <vector>

#include "stretto/backend/resources.hpp"
#include "stretto/search/pulse_event.hpp"
#include "stretto/series/series_source.hpp"
#include "stretto/single_pulse/pulse_plan.hpp"

namespace stretto {

struct PulseResult {
  std::vector<PulseEvent> events;  ///< By sample. No two are at neighbouring samples.
  Index dropped_events = 0;        ///< The weakest, beyond settings.max_events.
  Index bad_blocks = 0;            ///< Left out, for a noise level unlike the others'.
  Index refitted_blocks = 0;       ///< Measured again without what stood out in them.
};

/// Several threads may call a sink at once, for different items.
class PulseSink : public FailureSink {
 public:
  /// What the item's events are labelled with.
  virtual double dm(Index item) const = 0;
  virtual void write(Index item, const PulsePlan& plan, PulseResult result) = 0;
};

/// Searches the recorded samples of each item, which is a time series of any length, odd or even.
/// A resident item is searched where it lies, and left unchanged.
void find_pulses(const Resources& resources, const PulseSettings& settings,
                 const SeriesSource& source, PulseSink& sink);

/// The device memory with which find_pulses() takes resident series of this shape on one worker.
/// For others, add the series itself.
Index pulse_search_bytes(const Resources& resources, const PulseSettings& settings,
                         const SeriesShape& shape, const std::vector<Range>& recorded);

}  // namespace stretto
