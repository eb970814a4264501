// Gathers the events that one pulse leaves at many DMs, times and widths into one candidate.
#pragma once

#include <span>
#include <vector>

#include "stretto/search/candidate.hpp"
#include "stretto/single_pulse/pulse_plan.hpp"

namespace stretto {

struct ClusterSettings {
  /// The delay across the band for a DM of 1. With 0, only events that touch are joined.
  double sweep_s_per_dm = 0.0;
  double low_dm = 2.0;  ///< A pulse about as strong at or below this DM is interference.
  /// A bright pulse's tilt of the baseline may make events within this many samples of it.
  int block_samples = kDefaultPulseBlock;
};

/// A candidate's stretch runs from its first event to its last, and its hits count its events. Its
/// verdict is `kept` or `low_dm`, or from the raw data `interference` or `unconfirmed`.
struct PulseClusters {
  std::vector<Candidate>
      candidates;  ///< Dispersed bursts, the rest, then interference; each by falling S/N.
  std::vector<Index> candidate_of;  ///< [event]
};

inline bool is_interference(const Candidate& pulse) {
  return pulse.verdict != Verdict::kept;
}

/// `events` must be finite, and their order does not affect the candidates. `trial_dms` are all the
/// DMs that were searched, in any order. The events' own DMs are added to them.
PulseClusters cluster_pulses(std::span<const PulseEvent> events, std::span<const double> trial_dms,
                             const ClusterSettings& settings);

/// Once the raw data have judged some candidates: joins those that proved to be one pulse, and
/// restores the order.
void settle_judged(PulseClusters& clusters, double sweep_s_per_dm);

}  // namespace stretto
