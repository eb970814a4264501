#include "stretto/accel/accel_search.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "stretto/accel/coherent_plan.hpp"
#include "stretto/accel/noise_model.hpp"
#include "stretto/accel/search.hpp"
#include "stretto/accel/search_schedule.hpp"
#include "stretto/base/digest.hpp"

namespace stretto {
namespace {

constexpr int kVersion = 2;  // Version 1 had no coherent scores.

struct Collector : CandidateSink {
  explicit Collector(Index items) : results(items) {}

  void write(Index item, const AccelPlan& plan, const SearchResult& result) override {
    results[item].candidates = to_candidates(result.candidates, plan.spectrum.duration_s);
  }
  void fail(Index /*item*/, const std::exception_ptr& error) override {
    std::rethrow_exception(error);
  }

  std::vector<TrialResult> results;
};

/// What the methods share: all sum the powers of harmonics in a whitened, zapped spectrum.
class HarmonicSumSearch : public PeriodicSearch {
 public:
  HarmonicSumSearch(const AccelSettings& settings, ZapSettings zapping, int threads,
                    const Segmentation& segmentation)
      : settings_(settings),
        zapping_(std::move(zapping)),
        segmentation_(segmentation),
        bank_(make_template_bank(settings, threads)) {}

  const char* step_name() const override { return "search"; }
  std::string file_suffix() const final {
    return segmentation_.file_infix() + accel_file_suffix(settings_);
  }

  Footprint footprint(const Resources& resources, const DedispersionPlan& range) const final {
    return search_worker_bytes(resources.backend, plan(range), true, resources.threads);
  }

  std::vector<TrialResult> run(const Resources& resources,
                               const DedispersedBlock& block) const final {
    const SegmentedBlock segments(block, segmentation_);
    Collector collector(segments.items());
    search(resources, settings_, segments, collector, zapping_, bank_);
    return segments.join(std::move(collector.results));
  }

  double trial_time_s(const DedispersionPlan& range, const ProcessorSpeed& speed) const final {
    const AccelPlan own = plan(range);
    // A trial that has a peak to score is resampled again.
    const auto trials = static_cast<double>(own.resample_trials.size());
    const double resamplings =
        trials + (settings_.coherent ? std::min(trials, screened_peaks(own)) : 0.0);
    return static_cast<double>(2 * own.spectrum.bins.end * segmentation_.segments()) *
           (sample_search_time_s(settings_, speed) + resamplings / speed.resampled_s);
  }

  FalseAlarms false_alarms(const DedispersionPlan& range, double sweep_s_per_dm,
                           const SiftCuts& cuts) const final {
    const double dm_step = range.trials() > 1 ? range.dms()[1] - range.dms()[0] : 0.0;
    const RelatedTrials dms =
        dm_trials(range.trials(), dm_step, sweep_s_per_dm, range.sample_time_s());
    const AccelPlan own = plan(range);
    if (!settings_.coherent) {
      return segmentation_.in_all(count_false_alarms(search_extent(own, true), dms, &cuts));
    }
    const double duration_s = own.spectrum.duration_s;
    return segmentation_.in_all(count_coherent_trials(own, dms,
                                                      duration_s / cuts.max_coherent_period_s,
                                                      duration_s / cuts.min_period_s)
                                    .false_alarms(count_coherent_trials(own)));
  }

 protected:
  const AccelSettings& settings() const { return settings_; }

  AccelPlan plan(const DedispersionPlan& range) const {
    const SeriesShape shape = segmentation_.shape(range);
    return plan_accel_search(settings_, {{0, shape.values / 2}, shape.duration_s}, bank_);
  }

  Detail describe_as(const std::string& motion) const {
    return {"Periodicity",
            fmt::format("{}, up to {} harmonics{}, from sigma {:g}{}", motion, settings_.harmonics,
                        settings_.coherent ? fmt::format(", scored coherently with --peaks {}",
                                                         settings_.screened_peaks)
                                           : "",
                        settings_.sigma,
                        zapping_.birdies.empty()
                            ? ""
                            : fmt::format("; birdies zapped: {}", zapping_.birdies.size())) +
                segmentation_.describe()};
  }

  Method with_shared_settings(Method method) const;

 private:
  AccelSettings settings_;
  ZapSettings zapping_;
  Segmentation segmentation_;
  std::shared_ptr<const TemplateBank> bank_;
};

Method HarmonicSumSearch::with_shared_settings(Method method) const {
  // A new setting fails to compile here until it is listed. The subclasses record the motion.
  const auto& [zmax, harmonics, sigma, low_hz, high_hz, low_bin, high_bin, normalisation,
               remove_harmonics, polish_together, wmax, resample, coherent, peaks, orbits] =
      settings_;
  method.settings.insert({{"numharm", 1.0 * harmonics},
                          {"sigma", sigma},
                          {"flo", low_hz},
                          {"fhi", high_hz},
                          {"locpow", normalisation == Normalisation::local_power},
                          {"photon", normalisation == Normalisation::photon},
                          {"noharmremove", !remove_harmonics},
                          {"noharmpolish", !polish_together},
                          {"coherent", coherent}});
  if (coherent) {
    method.settings["peaks"] = 1.0 * peaks;
  }
  if (low_bin) {
    method.settings["rlo"] = *low_bin;
  }
  if (high_bin) {
    method.settings["rhi"] = *high_bin;
  }
  record_zapping(zapping_, method);
  return segmentation_.applied_to(std::move(method));
}

/// Correlates the spectrum with a template for each drift z and, with jerk, each w.
class FourierSearch final : public HarmonicSumSearch {
 public:
  using HarmonicSumSearch::HarmonicSumSearch;

  Method method() const override {
    return with_shared_settings(
        {"accel", kVersion, {{"zmax", 1.0 * zmax()}, {"wmax", 1.0 * wmax()}}});
  }
  Detail describe() const override {
    return describe_as(
        fmt::format("zmax {}{}", zmax(), wmax() > 0 ? fmt::format(", wmax {}", wmax()) : ""));
  }

 private:
  int zmax() const { return 2 * settings().max_z_index(); }
  int wmax() const { return kWStep * settings().max_w_index(); }
};

/// Resamples the series for each acceleration, and searches each of the spectra without drift.
class ResampleSearch final : public HarmonicSumSearch {
 public:
  using HarmonicSumSearch::HarmonicSumSearch;

  Method method() const override {
    const auto [low, high] = *settings().resample;
    return with_shared_settings({"resample", kVersion, {{"accel_min", low}, {"accel_max", high}}});
  }
  Detail describe() const override {
    const auto [low, high] = *settings().resample;
    return describe_as(fmt::format("resampled at {:g} to {:g} m/s^2", low, high));
  }
};

/// Resamples the series for each orbit of a bank.
class OrbitSearch final : public HarmonicSumSearch {
 public:
  using HarmonicSumSearch::HarmonicSumSearch;

  const char* step_name() const override { return "search for orbits"; }

  Method method() const override {
    const OrbitBank& bank = *settings().orbits;
    Digest digest;
    for (const OrbitTemplate& one : bank.templates()) {
      digest.add(fmt::format("{} {} {} {} {}\n", one.rate_rad_s, one.radius_s, one.phase_rad,
                             one.periastron_rad, one.eccentricity));
    }
    return with_shared_settings(
        {"orbits",
         1,
         {{"templates", static_cast<double>(bank.size())}, {"bank_digest", digest.text()}}});
  }

  Detail describe() const override {
    const OrbitBank& bank = *settings().orbits;
    std::string text = fmt::format("{} orbit templates", bank.size());
    if (const std::optional<OrbitRange>& range = bank.range()) {
      text += fmt::format(
          " of {:g} to {:.0f} s, for companions to {:g} solar masses and spins from {:g} ms",
          range->shortest_s, range->longest_for(bank.duration_s()), range->companion_msun,
          1e3 * range->spin_s);
    }
    return describe_as(text);
  }
};

}  // namespace

std::shared_ptr<const PeriodicSearch> make_accel_search(const AccelSettings& settings,
                                                        ZapSettings zapping, int threads,
                                                        const Segmentation& segmentation) {
  settings.validate();
  if (settings.orbits) {
    return std::make_shared<OrbitSearch>(settings, std::move(zapping), threads, segmentation);
  }
  if (settings.resample) {
    return std::make_shared<ResampleSearch>(settings, std::move(zapping), threads, segmentation);
  }
  return std::make_shared<FourierSearch>(settings, std::move(zapping), threads, segmentation);
}

std::string accel_file_suffix(const AccelSettings& settings) {
  if (settings.orbits) {
    return kOrbitSuffix;
  }
  std::string suffix = fmt::format("_ACCEL_{}", 2 * settings.max_z_index());
  if (settings.wmax > 0) {
    suffix += fmt::format("_JERK_{}", kWStep * settings.max_w_index());
  }
  if (const std::optional<AccelerationRange>& range = settings.resample) {
    const double largest = std::max(std::abs(range->low_m_s2), std::abs(range->high_m_s2));
    suffix += fmt::format("_RESAMPLE_{:.0f}", 10.0 * std::ceil(largest / 10.0));
  }
  return suffix;
}

double sample_search_time_s(const AccelSettings& settings, const ProcessorSpeed& speed) {
  const double templates = (2.0 * settings.max_z_index() + 1) * (2.0 * settings.max_w_index() + 1);
  const double summing = 0.6 + 0.05 * settings.harmonics;
  return (settings.coherent ? 3.0 : 1.0) / speed.samples_s + templates * summing / speed.powers_s;
}

}  // namespace stretto
