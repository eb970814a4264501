#include "stretto/single_pulse/single_pulse_search.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "single_pulse/pulse_noise.hpp"
#include "stretto/base/parallel.hpp"
#include "stretto/single_pulse/judge_pulses.hpp"
#include "stretto/single_pulse/pulse_search.hpp"

namespace stretto {
namespace {

/// A candidate is judged unless noise would give more than this many as strong.
constexpr double kMaxJudgedNoise = 10.0;
/// The time for a sample, as a fraction of that of a periodicity search with one template.
constexpr double kRelativeCost = 0.17;

struct Collector : PulseSink {
  Collector(const DedispersedBlock& series, double sweep)
      : block(series), sweep_s_per_dm(sweep), results(series.items()) {}

  double dm(Index item) const override { return block.dm(item); }
  bool wants(Index item, const PulsePlan& rung) const override {
    return needs_dm(rung, block.plan().dms(), block.first_trial() + item, sweep_s_per_dm);
  }
  void write(Index item, const PulsePlan& /*plan*/, PulseResult result) override {
    results[item] = {.events = std::move(result.events), .dropped_events = result.dropped_events};
  }
  void fail(Index /*item*/, const std::exception_ptr& error) override {
    std::rethrow_exception(error);
  }

  const DedispersedBlock& block;
  double sweep_s_per_dm;
  std::vector<TrialResult> results;
};

Verdict verdict_of(Nature nature) {
  if (nature == Nature::absent) {
    return Verdict::unconfirmed;
  }
  return nature == Nature::dispersed || nature == Nature::undecided ? Verdict::kept
                                                                    : Verdict::interference;
}

void take_judgement(const JudgedPulse& judged, const PulseNoise& noise, Candidate& candidate) {
  // The two S/N differ by this much in noise, since the cleaning and the baselines differ.
  constexpr double kScatter = 1.0;
  auto& cluster = std::get<PulseCluster>(candidate.detail);
  cluster.peak = judged.pulse.event;
  cluster.arrival_s = judged.arrival_s;
  cluster.evidence = judged.evidence;
  candidate.dm = cluster.peak.dm;
  candidate.scores.snr = cluster.peak.snr;
  candidate.scores.expected_noise =
      noise.count(std::min<double>(judged.evidence.searched.snr, cluster.peak.snr + kScatter));
  candidate.verdict = verdict_of(judged.evidence.nature);
}

void judge_candidates(const PulseData& data, const PulseNoise& noise, double low_dm, int threads,
                      PulseClusters& clusters) {
  const RawShape& shape = data.raw.shape();
  std::vector<Candidate*> chosen;
  std::vector<RawPulse> places;
  parallel_for(std::ssize(clusters.candidates), threads, [&](Index i) {
    Candidate& candidate = clusters.candidates[i];
    candidate.scores.expected_noise = noise.count(candidate.pulse().peak.snr);
  });
  for (Candidate& candidate : clusters.candidates) {
    auto& cluster = std::get<PulseCluster>(candidate.detail);
    const RawPulse place = locate_pulse(data.range_of(cluster.peak), shape, cluster.peak);
    cluster.arrival_s = place.middle() * shape.sample_time_s;
    if (candidate.scores.expected_noise <= kMaxJudgedNoise) {
      chosen.push_back(&candidate);
      places.push_back(place);
    }
  }
  const std::vector<JudgedPulse> judged = judge_pulses(data.raw, data.ranges.front().cleaning(),
                                                       places, low_dm, threads, data.granules);
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    take_judgement(judged[i], noise, *chosen[i]);
  }
}

/// The spectra that were recorded, and have a channel that is not masked.
Index count_searched_spectra(const RawShape& shape, const CleaningPlan* cleaning) {
  Index count = 0;
  if (cleaning == nullptr) {
    for (const Range& stretch : shape.recorded()) {
      count += stretch.size();
    }
    return count;
  }
  for (Index block = 0; block * cleaning->block_spectra() < shape.spectra; ++block) {
    count += std::ranges::count(cleaning->usable(block), 1);
  }
  return count;
}

void measure_coverage(const PulseData& data, PulseList& list) {
  const RawShape& shape = data.raw.shape();
  const auto searched =
      static_cast<double>(count_searched_spectra(shape, data.ranges.front().cleaning()));
  list.time_share = searched / static_cast<double>(shape.spectra);
  if (const auto [read, masked, clipped] = data.removed; read > 0 && searched > 0.0) {
    const auto recorded = static_cast<double>(count_searched_spectra(shape, nullptr));
    const double kept = 1.0 - static_cast<double>(masked + clipped) / static_cast<double>(read);
    list.band_share = std::min(1.0, kept * recorded / searched);
  }
}

}  // namespace

SinglePulseSearch::SinglePulseSearch(const PulseSettings& settings, double low_dm,
                                     double sweep_s_per_dm)
    : settings_(settings), low_dm_(low_dm), sweep_s_per_dm_(sweep_s_per_dm) {
  settings_.wide = true;
  settings.validate();
}

Method SinglePulseSearch::method() const {
  // A new setting fails to compile here until it is listed.
  const auto& [threshold, max_width_s, block_samples, subtract_median, skip_bad_blocks, max_events,
               is_always_wide] = settings_;
  // Version 1 was not wide.
  return {"single_pulse",
          2,
          {{"threshold", threshold},
           {"maxwidth", max_width_s},
           {"block_samples", 1.0 * block_samples},
           {"fast", subtract_median},
           {"nobadblocks", !skip_bad_blocks},
           {"max_events", static_cast<double>(max_events)}}};
}

Detail SinglePulseSearch::describe() const {
  return {"Single pulses",
          fmt::format("from S/N {:g}, and up to {:g} s wide or an eighth of the data",
                      settings_.threshold,
                      settings_.max_width_s > 0.0 ? settings_.max_width_s : kDefaultWidePulse_s)};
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
  Collector collector(block, sweep_s_per_dm_);
  find_pulses(resources, settings_, block, collector);
  return std::move(collector.results);
}

PulseList SinglePulseSearch::list(const PulseData& data, std::span<const TrialResult> trials,
                                  int threads) const {
  PulseList list;
  for (const TrialResult& trial : trials) {
    list.events.insert(list.events.end(), trial.events.begin(), trial.events.end());
    list.dropped_events += trial.dropped_events;
  }
  // The raw data will show whether an event near a bright pulse is only a tilted baseline.
  list.clustering = {sweep_s_per_dm_, low_dm_, 0};
  list.clusters = cluster_pulses(list.events, all_dms(data.ranges), list.clustering);
  PulseNoise noise;
  for (const DedispersionPlan& range : data.ranges) {
    noise.add(plan_pulse_search(settings_, range.output_samples(), range.sample_time_s(),
                                range.recorded()),
              range.dms(), sweep_s_per_dm_);
  }
  for (Candidate& candidate : list.clusters.candidates) {
    candidate.sweep_s_per_dm = sweep_s_per_dm_;
  }
  judge_candidates(data, noise, low_dm_, threads, list.clusters);
  settle_judged(list.clusters, sweep_s_per_dm_);
  measure_coverage(data, list);
  return list;
}

const DedispersionPlan& PulseData::range_of(const PulseEvent& event) const {
  return *std::find_if(ranges.begin(), ranges.end() - 1,
                       [&](const DedispersionPlan& plan) { return event.dm <= plan.dms().back(); });
}

std::vector<Waterfall> read_waterfalls(const PulseData& data,
                                       std::span<const Candidate* const> pulses, int threads) {
  const double sample_time_s = data.raw.shape().sample_time_s;
  std::vector<RawPulse> places;
  for (const Candidate* pulse : pulses) {
    const PulseEvent& peak = pulse->pulse().peak;
    const Index first =
        std::llround((pulse->pulse().arrival_s.value() - 0.5 * peak.width_s) / sample_time_s);
    const auto& track = data.ranges.front().barycentre();
    places.push_back({peak,
                      {first, first + std::llround(peak.width_s / sample_time_s)},
                      track ? track->velocity : 0.0});
  }
  return make_waterfalls(data.raw, data.ranges.front().cleaning(), places, threads, data.granules);
}

}  // namespace stretto
