// Gathers the events that one pulse leaves at many DMs, times and widths into one candidate.
#pragma once

#include <span>
#include <vector>

#include "stretto/single_pulse/pulse_event.hpp"
#include "stretto/single_pulse/pulse_plan.hpp"

namespace stretto {

struct ClusterSettings {
  /// The delay across the band for a DM of 1. With 0, only events that touch are joined.
  double sweep_s_per_dm = 0.0;
  double low_dm = 2.0;  ///< What is about as strong at or below this DM is interference.
  int block_samples = kDefaultPulseBlock;  ///< That of the search.
};

struct PulseCandidate {
  PulseEvent peak;  ///< The strongest of its events.
  Index events = 0;
  // The extent of its events.
  double low_dm = 0.0;
  double high_dm = 0.0;
  double start_s = 0.0;
  double end_s = 0.0;
  float undispersed_snr = 0.0F;  ///< Of its strongest event near DM 0; 0 if it has none.
  bool is_interference = false;
  bool is_unconfirmed = false;  ///< The raw data do not show it. It counts as interference.
};

struct PulseClusters {
  std::vector<PulseCandidate> candidates;  ///< By falling S/N, with all interference last.
  std::vector<Index> candidate_of;         ///< [event]
};

/// `events` are finite, and their order does not affect the candidates. `trial_dms` are all the DMs
/// that were searched, in any order; those of the events are added to them.
PulseClusters cluster_pulses(std::span<const PulseEvent> events, std::span<const double> trial_dms,
                             const ClusterSettings& settings);

/// Marks the candidates at these places, and lists them among the interference.
void mark_unconfirmed(std::span<const Index> places, PulseClusters& clusters);

}  // namespace stretto
