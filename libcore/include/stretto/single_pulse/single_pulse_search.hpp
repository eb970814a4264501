// The single-pulse search behind the Search interface: events at each DM, then one list for all.
#pragma once

#include <span>
#include <vector>

#include "stretto/search/search.hpp"
#include "stretto/single_pulse/pulse_clusters.hpp"
#include "stretto/single_pulse/waterfall.hpp"

namespace stretto {

/// The raw data, and the plans that made the series in which the events were found.
struct PulseData {
  const RawSource& raw;
  std::span<const DedispersionPlan> ranges;  ///< By rising DM.
  bool was_clipped = false;                  ///< Clipping replaced some samples.
};

struct PulseList {
  std::vector<PulseEvent> events;
  Index dropped_events = 0;
  ClusterSettings clustering;
  PulseClusters clusters;
  std::vector<Waterfall> waterfalls;  ///< Of the first kWaterfalls candidates.
};

class SinglePulseSearch final : public Search {
 public:
  static constexpr Index kWaterfalls = 10;

  /// `low_dm` is that of ClusterSettings. Throws UsageError.
  SinglePulseSearch(const PulseSettings& settings, double low_dm);

  const PulseSettings& settings() const { return settings_; }

  Method method() const override;
  Detail describe() const override;
  const char* step_name() const override { return "single pulses"; }
  double trial_time_s(const DedispersionPlan& range, const ProcessorSpeed& speed) const override;
  Footprint footprint(const Resources& resources, const DedispersionPlan& range) const override;
  std::vector<TrialResult> run(const Resources& resources,
                               const DedispersedBlock& block) const override;

  /// Clusters the events of all trials. Clipping a drifting baseline leaves steps that look like
  /// pulses, so after any clipping the candidates are also looked for in the unclipped data.
  PulseList list(const PulseData& data, std::span<const TrialResult> trials, double sweep_s_per_dm,
                 int threads) const;

 private:
  PulseSettings settings_;
  double low_dm_;
};

}  // namespace stretto
