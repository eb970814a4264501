#include "stretto/single_pulse/single_pulse_search.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "stretto/base/parallel.hpp"
#include "stretto/single_pulse/pulse_search.hpp"

namespace stretto {
namespace {

/// Each check reads one dispersion sweep of the raw data, so their number is bounded.
constexpr Index kMaxChecked = 500;
/// The time for a sample, as a fraction of that of a periodicity search with one template.
constexpr double kRelativeCost = 0.17;

struct Collector : PulseSink {
  explicit Collector(const DedispersedBlock& series) : block(series), results(series.items()) {}

  double dm(Index item) const override { return block.dm(item); }
  void write(Index item, const PulsePlan& /*plan*/, PulseResult result) override {
    results[item] = {.events = std::move(result.events), .dropped_events = result.dropped_events};
  }
  void fail(Index /*item*/, const std::exception_ptr& error) override {
    std::rethrow_exception(error);
  }

  const DedispersedBlock& block;
  std::vector<TrialResult> results;
};

std::vector<Waterfall> read_waterfalls(const PulseData& data, std::span<const Candidate> candidates,
                                       int threads) {
  std::vector<Waterfall> waterfalls(candidates.size());
  parallel_for(std::ssize(candidates), threads, [&](Index i) {
    const PulseEvent& peak = candidates[i].pulse().peak;
    const auto range =
        std::find_if(data.ranges.begin(), data.ranges.end() - 1,
                     [&](const DedispersionPlan& plan) { return peak.dm <= plan.dms().back(); });
    waterfalls[i] =
        make_waterfall(data.raw, locate_pulse(*range, data.raw.shape(), peak), range->cleaning());
  });
  return waterfalls;
}

/// Checks the pulses against the unclipped data, ten at a time from the strongest, until a whole
/// ten are confirmed. Marks the unconfirmed ones, and returns the first ten confirmed waterfalls.
std::vector<Waterfall> confirm_pulses(const PulseData& data, int block_samples, int threads,
                                      PulseClusters& clusters) {
  constexpr Index kRound = SinglePulseSearch::kWaterfalls;
  const std::span<const Candidate> candidates = clusters.candidates;
  const Index pulses = std::ranges::count(candidates, Verdict::kept, &Candidate::verdict);
  std::vector<Waterfall> confirmed;
  std::vector<Index> unconfirmed;
  for (Index first = 0; first < std::min(pulses, kMaxChecked); first += kRound) {
    std::vector<Waterfall> round =
        read_waterfalls(data, candidates.subspan(first, std::min(kRound, pulses - first)), threads);
    for (Index i = 0; i < std::ssize(round); ++i) {
      if (!confirms_event(round[i], block_samples)) {
        unconfirmed.push_back(first + i);
      } else if (std::ssize(confirmed) < kRound) {
        confirmed.push_back(std::move(round[i]));
      }
    }
    if (unconfirmed.empty() || unconfirmed.back() < first) {
      break;
    }
  }
  mark_unconfirmed(unconfirmed, clusters);
  return confirmed;
}

}  // namespace

SinglePulseSearch::SinglePulseSearch(const PulseSettings& settings, double low_dm)
    : settings_(settings), low_dm_(low_dm) {
  settings.validate();
}

Method SinglePulseSearch::method() const {
  // A new setting fails to compile here until it is listed.
  const auto& [threshold, max_width_s, block_samples, subtract_median, skip_bad_blocks,
               max_events] = settings_;
  return {"single_pulse",
          1,
          {{"threshold", threshold},
           {"maxwidth", max_width_s},
           {"block_samples", 1.0 * block_samples},
           {"fast", subtract_median},
           {"nobadblocks", !skip_bad_blocks},
           {"max_events", static_cast<double>(max_events)}}};
}

Detail SinglePulseSearch::describe() const {
  return {"Single pulses", fmt::format("from S/N {:g}", settings_.threshold)};
}

double SinglePulseSearch::trial_time_s(const DedispersionPlan& range,
                                       const ProcessorSpeed& speed) const {
  return kRelativeCost * static_cast<double>(range.output_samples()) / speed.samples_s;
}

Footprint SinglePulseSearch::footprint(const Resources& resources,
                                       const DedispersionPlan& range) const {
  return {pulse_search_bytes(resources, settings_, series_shape(range), range.recorded())};
}

std::vector<TrialResult> SinglePulseSearch::run(const Resources& resources,
                                                const DedispersedBlock& block) const {
  Collector collector(block);
  find_pulses(resources, settings_, block, collector);
  return std::move(collector.results);
}

PulseList SinglePulseSearch::list(const PulseData& data, std::span<const TrialResult> trials,
                                  double sweep_s_per_dm, int threads) const {
  PulseList list;
  for (const TrialResult& trial : trials) {
    list.events.insert(list.events.end(), trial.events.begin(), trial.events.end());
    list.dropped_events += trial.dropped_events;
  }
  list.clustering = {sweep_s_per_dm, low_dm_, settings_.block_samples};
  list.clusters = cluster_pulses(list.events, all_dms(data.ranges), list.clustering);
  if (data.was_clipped) {
    list.waterfalls = confirm_pulses(data, settings_.block_samples, threads, list.clusters);
  }
  const std::span<const Candidate> candidates = list.clusters.candidates;
  const auto unread = candidates.first(std::min(std::ssize(candidates), kWaterfalls))
                          .subspan(list.waterfalls.size());
  std::ranges::move(read_waterfalls(data, unread, threads), std::back_inserter(list.waterfalls));
  return list;
}

}  // namespace stretto
