#include "stretto/accel/noise_model.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <tuple>

#include "library/host/backends.hpp"
#include "stretto/accel/search.hpp"
#include "stretto/base/significance.hpp"
#include "stretto/candidates/sifting.hpp"
#include "stretto/simulate/simulation.hpp"
#include "support/candidates.hpp"
#include "support/memory_series.hpp"
#include "support/memory_source.hpp"

namespace stretto::test {
namespace {

using doctest::Approx;

constexpr double kSampleTime_s = 1e-3;

SearchExtent extent_of(const AccelSettings& settings, Index samples, bool whitened) {
  const SpectrumShape shape{{0, samples / 2}, static_cast<double>(samples) * kSampleTime_s};
  return search_extent(plan_accel_search(settings, shape, make_template_bank(settings, 1)),
                       whitened);
}

AccelSettings settings_of(int zmax, int harmonics) {
  AccelSettings settings;
  settings.zmax = zmax;
  settings.harmonics = harmonics;
  return settings;
}

/// Returns the candidates of all the items in one list.
std::vector<FourierCandidate> search_all(const AccelSettings& settings,
                                         const SeriesSource& source) {
  Monitor monitor;
  Collector sink;
  search({*open_cpu_backend(), monitor, 1, 64 * kMebibyte}, settings, source, sink);
  CHECK(sink.failures().empty());
  std::vector<FourierCandidate> all;
  for (const auto& [item, candidates] : sink.candidates()) {
    all.insert(all.end(), candidates.begin(), candidates.end());
  }
  return all;
}

void check_within_a_factor_of_two(Index counted, double expected) {
  CHECK(expected > 40.0);
  CHECK(static_cast<double>(counted) > expected / 2.0);
  CHECK(static_cast<double>(counted) < expected * 2.0);
}

TEST_CASE("false alarms are as many as searches of noise give") {
  constexpr Index kSamples = 8192;
  constexpr Index kItems = 120;
  const SimulatedSeries noise(kSamples, kSampleTime_s, {}, kItems);
  MemorySeries spectra;  // The spectrum of white noise is white noise.
  for (Index item = 0; item < kItems; ++item) {
    std::vector<float> values(kSamples);
    noise.read(item, 0, values);
    spectra.add({Domain::frequency, kSamples, kSamples * kSampleTime_s}, values);
  }
  for (const AccelSettings& settings : {settings_of(0, 8), settings_of(20, 4)}) {
    const auto expected = [&](bool whitened) {
      return kItems *
             count_false_alarms(extent_of(settings, kSamples, whitened)).expected(settings.sigma);
    };
    check_within_a_factor_of_two(std::ssize(search_all(settings, noise)), expected(true));
    check_within_a_factor_of_two(std::ssize(search_all(settings, spectra)), expected(false));
  }
}

/// Searches of noise at evenly spaced DMs. One unit of DM gives a sweep of 0.9 samples.
class NoiseBeam {
 public:
  static constexpr Index kSamples = 8192;

  NoiseBeam(Index count, double dm_step) : plan_(raw_, {dms_of(count, dm_step)}) {
    const double sweep_s_per_dm = dispersion_delay_s(1.0, raw_.freq_mhz.front()) -
                                  dispersion_delay_s(1.0, raw_.freq_mhz.back());
    trials_ = dm_trials(count, dm_step, sweep_s_per_dm, kSampleTime_s);
  }

  std::vector<FourierSearch> searched(std::uint64_t seed) const {
    Monitor monitor;
    const auto backend = open_cpu_backend();
    const Resources resources{*backend, monitor, 1, 64 * kMebibyte};
    MemorySink rows({0, trials_.count}, plan_.output_samples());
    dedisperse(resources, plan_, {0, trials_.count}, SimulatedFilterbank(raw_, {.seed = seed}),
               rows);
    MemorySeries series;
    for (auto row = rows.values().begin(); row != rows.values().end(); row += kSamples) {
      series.add({Domain::time, kSamples, kSamples * kSampleTime_s}, {row, row + kSamples});
    }
    Collector sink;
    search(resources, settings_, series, sink);
    std::vector<FourierSearch> searches;
    for (const auto& [item, candidates] : sink.candidates()) {
      searches.push_back({plan_.dms()[item], kSamples * kSampleTime_s, 0.0, candidates});
    }
    return searches;
  }

  double expected(double sigma, const SiftSettings* sifting = nullptr) const {
    return count_false_alarms(extent_of(settings_, kSamples, true), trials_, sifting)
        .expected(sigma);
  }

 private:
  static std::vector<double> dms_of(Index count, double step) {
    std::vector<double> dms(count);
    for (Index trial = 0; trial < count; ++trial) {
      dms[trial] = 10.0 + step * static_cast<double>(trial);
    }
    return dms;
  }

  AccelSettings settings_ = settings_of(0, 4);
  RawShape raw_ = make_raw_shape({32, SampleType::u8}, 1250.0, 300.0, kSampleTime_s, kSamples);
  DedispersionPlan plan_;
  RelatedTrials trials_;
};

TEST_CASE("false alarms are as many as searches of neighbouring DMs give") {
  constexpr Index kRuns = 12;
  const NoiseBeam beam(20, 0.2);
  Index distinct = 0;
  for (std::uint64_t seed = 0; seed < kRuns; ++seed) {
    std::vector<FourierCandidate> found;
    for (const FourierSearch& series : beam.searched(seed)) {
      found.insert(found.end(), series.candidates.begin(), series.candidates.end());
    }
    std::ranges::sort(found, {}, &FourierCandidate::r);
    const auto same = [](const FourierCandidate& a, const FourierCandidate& b) {
      return b.r - a.r < 1.1;
    };
    distinct += std::unique(found.begin(), found.end(), same) - found.begin();
  }
  check_within_a_factor_of_two(distinct, kRuns * beam.expected(2.0));
}

TEST_CASE("false alarms are as many as sifting lists") {
  constexpr Index kRuns = 50;
  SiftSettings usual;
  usual.min_search_sigma = 2.3;
  SiftSettings slow = usual;
  slow.min_hits = 1;
  slow.min_period_s = 0.02;
  const NoiseBeam beam(50, 1.0);
  Index usual_count = 0;
  Index slow_count = 0;
  for (std::uint64_t seed = 0; seed < kRuns; ++seed) {
    const std::vector<FourierSearch> searches = beam.searched(seed);
    usual_count += std::ssize(sifted(searches, usual).ranking);
    slow_count += std::ssize(sifted(searches, slow).ranking);
  }
  check_within_a_factor_of_two(usual_count, kRuns * beam.expected(2.3, &usual));
  check_within_a_factor_of_two(slow_count, kRuns * beam.expected(2.3, &slow));
  CHECK(beam.expected(2.3) > 3.0 * beam.expected(2.3, &usual));
}

TEST_CASE("false alarms stay finite and never rise with sigma, whatever sifting asks") {
  const SearchExtent extent = extent_of(settings_of(20, 32), 1 << 16, true);
  for (const auto& [least, hits, max_period_s] :
       {std::tuple{4.0, 2, 15.0}, {0.0, 1, 1e15}, {1e15, 99, 15.0}, {9.0, 3, 0.01}}) {
    SiftSettings sifting;
    sifting.min_sigma = sifting.min_harmonic_power = least;
    sifting.min_hits = hits;
    sifting.max_period_s = max_period_s;
    for (const double dm_step : {1e-9, 0.3, 1e4}) {
      const FalseAlarms alarms =
          count_false_alarms(extent, dm_trials(100, dm_step, 1e-3, kSampleTime_s), &sifting);
      double before = alarms.log10_expected(extent.least_sigma);
      for (int step = 1; step < 200; ++step) {
        const double now = alarms.log10_expected(extent.least_sigma * std::pow(1.03, step));
        CHECK((std::isfinite(now) && now <= before));
        before = now;
      }
    }
  }
}

TEST_CASE("false alarms of exactly normalised powers are those of independent half bins") {
  AccelSettings settings = settings_of(0, 1);
  settings.normalisation = Normalisation::photon;
  const SearchExtent extent = extent_of(settings, 1 << 20, false);
  const FalseAlarms alarms = count_false_alarms(extent);
  for (const double sigma : {6.0, 7.3, 20.0}) {
    const double power = power_of_sigma(sigma, 1, extent.trials[0]);
    const double log_count = std::log(static_cast<double>(extent.half_bins.size())) - power;
    CHECK(alarms.log10_expected(sigma) == Approx(log_count / std::numbers::ln10).epsilon(0.005));
  }
}

TEST_CASE("false alarms fall with sigma, and never to nothing") {
  for (const Normalisation normalisation :
       {Normalisation::median, Normalisation::local_power, Normalisation::photon}) {
    for (const bool whitened : {false, true}) {
      AccelSettings settings = settings_of(20, 32);
      settings.normalisation = normalisation;
      const FalseAlarms alarms = count_false_alarms(extent_of(settings, 1 << 16, whitened));
      double before = alarms.log10_expected(0.0);
      for (int step = 0; step < 88; ++step) {
        const double sigma = 0.1 * std::pow(1.3, step);
        const double now = alarms.log10_expected(sigma);
        CHECK((std::isfinite(now) && now < before && alarms.expected(sigma) > 0.0));
        before = now;
      }
    }
  }
}

TEST_CASE("false alarms count close DMs as one, and distant ones each") {
  const SearchExtent extent = extent_of(settings_of(10, 4), 1 << 16, false);
  const FalseAlarms one = count_false_alarms(extent);
  const auto trials = [&](double dm_step) {
    return count_false_alarms(extent, dm_trials(100, dm_step, 1e-3, kSampleTime_s)).expected(4.0) /
           one.expected(4.0);
  };
  CHECK(trials(0.0) == Approx(1.0));
  CHECK(trials(0.1) < trials(1.0));
  CHECK(trials(1000.0) == Approx(100.0).epsilon(0.01));

  FalseAlarms sum;
  sum += one;
  sum += one;
  CHECK(sum.expected(3.0) == Approx(2.0 * one.expected(3.0)));
}

}  // namespace
}  // namespace stretto::test
