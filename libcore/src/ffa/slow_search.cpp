#include "stretto/ffa/slow_search.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "stretto/accel/rescoring.hpp"
#include "stretto/ffa/ffa_search.hpp"

namespace stretto {
namespace {

struct Collector : FfaSink {
  explicit Collector(Index items) : results(items) {}

  void write(Index item, const FfaPlan& plan, std::vector<FourierCandidate> candidates) override {
    results[item].candidates = to_candidates(std::move(candidates), plan.duration_s);
  }
  void fail(Index /*item*/, const std::exception_ptr& error) override {
    std::rethrow_exception(error);
  }

  std::vector<TrialResult> results;
};

class SlowSearch final : public PeriodicSearch {
 public:
  SlowSearch(const FfaSettings& settings, ZapSettings zapping, double sweep_s_per_dm,
             double duration_s, const Segmentation& stretch)
      : settings_(settings),
        zapping_(std::move(zapping)),
        sweep_s_per_dm_(sweep_s_per_dm),
        duration_s_(duration_s * (stretch.end - stretch.start)),
        stretch_(stretch) {}

  const char* step_name() const override { return "search for slow pulsars"; }
  std::string file_suffix() const override { return kFfaSuffix; }

  Method method() const override {
    const auto& [min_period_s, max_period_s, bins, drift_step, sigma] = settings_;
    Method method{"slow",
                  1,
                  {{"min_period_s", min_period_s},
                   {"max_period_s", max_period_s},
                   {"bins", 1.0 * bins.value_or(0)},
                   {"drift_step", 1.0 * drift_step},
                   {"sigma", sigma}}};
    record_zapping(zapping_, method);
    return stretch_.applied_to(std::move(method));
  }

  Detail describe() const override {
    const double longest_s = std::min(settings_.max_period_s, duration_s_ / kLeastScoredR);
    if (longest_s <= settings_.min_period_s) {
      return {"Slow pulsars", "not searched: the observation is too short"};
    }
    return {"Slow pulsars",
            fmt::format("periods of {:g} to {:.3g} s, duty cycles down to {:.1g}% or one sample, "
                        "and no acceleration",
                        settings_.min_period_s, longest_s, 75.0 / settings_.bins.value_or(256)) +
                stretch_.describe()};
  }

  double trial_time_s(const DedispersionPlan& range, const ProcessorSpeed& speed) const override {
    const FfaPlan plan = plan_of(range);
    double seconds = 0.0;
    for (const double limit_s : periods_needed(settings_, range.dms(), sweep_s_per_dm_)) {
      const auto bands = std::span(plan.bands).first(plan.bands_below(limit_s));
      seconds +=
          bands.empty() ? 0.0 : static_cast<double>(range.output_samples()) / speed.samples_s;
      for (const FfaBand& band : bands) {
        seconds += static_cast<double>(band.coarse.size() * band.floats_per_coarse()) /
                   speed.folded_bins_s;
      }
    }
    return seconds / static_cast<double>(range.trials());
  }

  Footprint footprint(const Resources& resources, const DedispersionPlan& range) const override {
    return ffa_worker_bytes(resources.backend, plan_of(range), resources.threads);
  }

  std::vector<TrialResult> run(const Resources& resources,
                               const DedispersedBlock& block) const override {
    const std::vector<double> limits_s =
        periods_needed(settings_, block.plan().dms(), sweep_s_per_dm_);
    const SegmentedBlock segments(block, stretch_);
    Collector collector(segments.items());
    ffa_search(resources, settings_, segments, collector, zapping_,
               std::span(limits_s).subspan(block.first_trial(), block.items()));
    return segments.join(std::move(collector.results));
  }

  FalseAlarms false_alarms(const DedispersionPlan& range, double sweep_s_per_dm,
                           const SiftCuts& cuts) const override {
    const FfaPlan plan = plan_of(range);
    return plan.bands.empty() ? FalseAlarms()
                              : count_ffa_trials(plan, range.dms(), sweep_s_per_dm,
                                                 cuts.min_period_s, cuts.max_coherent_period_s)
                                    .false_alarms(plan.trials);
  }

 private:
  FfaPlan plan_of(const DedispersionPlan& range) const {
    return plan_ffa(settings_, stretch_.shape(range));
  }

  FfaSettings settings_;
  ZapSettings zapping_;
  double sweep_s_per_dm_;
  double duration_s_;
  Segmentation stretch_;
};

}  // namespace

std::shared_ptr<const PeriodicSearch> make_slow_search(const FfaSettings& settings,
                                                       ZapSettings zapping, double sweep_s_per_dm,
                                                       double duration_s,
                                                       const Segmentation& stretch) {
  require(stretch.parts == 1, "slow pulsars are searched for in one stretch");
  settings.validate();
  return std::make_shared<SlowSearch>(settings, std::move(zapping), sweep_s_per_dm, duration_s,
                                      stretch);
}

}  // namespace stretto
