// The single-pulse search behind the Search interface: events at each DM, then one list for all.
#pragma once

#include <span>
#include <vector>

#include "stretto/rfi/cleaning_plan.hpp"
#include "stretto/search/search.hpp"
#include "stretto/single_pulse/pulse_clusters.hpp"
#include "stretto/single_pulse/waterfall.hpp"

namespace stretto {

/// The raw data, and the plans that made the series in which the events were found.
struct PulseData {
  const RawSource& raw;
  std::span<const DedispersionPlan> ranges;  ///< By rising DM.
  RemovedSamples removed = {};
  GranuleSums* granules = nullptr;

  /// The plan of the series in which an event was found.
  const DedispersionPlan& range_of(const PulseEvent& event) const;
};

struct PulseList {
  std::vector<PulseEvent> events;
  Index dropped_events = 0;
  ClusterSettings clustering;
  PulseClusters clusters;
  /// The share of the time in which some of the band was searched, and the mean share of the band.
  double time_share = 1.0;
  double band_share = 1.0;
};

class SinglePulseSearch final : public Search {
 public:
  /// The search is always wide. `low_dm` is that of ClusterSettings. Throws UsageError.
  SinglePulseSearch(const PulseSettings& settings, double low_dm, double sweep_s_per_dm);

  const PulseSettings& settings() const { return settings_; }

  Method method() const override;
  Detail describe() const override;
  const char* step_name() const override { return "single pulses"; }
  double trial_time_s(const DedispersionPlan& range, const ProcessorSpeed& speed) const override;
  Footprint footprint(const Resources& resources, const DedispersionPlan& range) const override;
  std::vector<TrialResult> run(const Resources& resources,
                               const DedispersedBlock& block) const override;

  /// Clusters the events of all trials, and judges from the raw data all that stand out of the
  /// noise.
  PulseList list(const PulseData& data, std::span<const TrialResult> trials, int threads) const;

 private:
  PulseSettings settings_;
  double low_dm_;
  double sweep_s_per_dm_;
};

/// `pulses` are candidates of SinglePulseSearch::list().
std::vector<Waterfall> read_waterfalls(const PulseData& data,
                                       std::span<const Candidate* const> pulses, int threads);

}  // namespace stretto
