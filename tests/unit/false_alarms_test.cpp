#include "stretto/false_alarms.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "common/backends.hpp"
#include "stretto/search.hpp"
#include "stretto/significance.hpp"
#include "stretto/simulation.hpp"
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

/// Of all the items together.
std::vector<Candidate> search_all(const AccelSettings& settings, const SeriesSource& source) {
  Monitor monitor;
  Collector sink;
  search({*open_cpu_backend(), monitor, 1, 64 * kMebibyte}, settings, source, sink);
  CHECK(sink.failures().empty());
  std::vector<Candidate> all;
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
      return kItems * FalseAlarms(extent_of(settings, kSamples, whitened)).expected(settings.sigma);
    };
    check_within_a_factor_of_two(std::ssize(search_all(settings, noise)), expected(true));
    check_within_a_factor_of_two(std::ssize(search_all(settings, spectra)), expected(false));
  }
}

TEST_CASE("false alarms are as many as searches of neighbouring DMs give") {
  constexpr Index kSamples = 8192;
  constexpr Index kDms = 20;
  constexpr Index kRuns = 12;
  constexpr double kDmStep = 0.2;
  const AccelSettings settings = settings_of(0, 4);
  const RawShape raw = make_raw_shape({32, SampleType::u8}, 1250.0, 300.0, kSampleTime_s, kSamples);
  std::vector<double> dms(kDms);
  for (Index trial = 0; trial < kDms; ++trial) {
    dms[trial] = 100.0 + kDmStep * static_cast<double>(trial);
  }
  const DedispersionPlan plan(raw, {dms});
  Index distinct = 0;
  for (std::uint64_t seed = 0; seed < kRuns; ++seed) {
    Monitor monitor;
    MemorySink rows({0, kDms}, plan.output_samples());
    dedisperse({*open_cpu_backend(), monitor, 1, 64 * kMebibyte}, plan, {0, kDms},
               SimulatedFilterbank(raw, {.seed = seed}), rows);
    MemorySeries series;
    for (auto row = rows.values().begin(); row != rows.values().end(); row += kSamples) {
      series.add({Domain::time, kSamples, kSamples * kSampleTime_s}, {row, row + kSamples});
    }
    std::vector<Candidate> found = search_all(settings, series);
    std::ranges::sort(found, {}, &Candidate::r);
    const auto same = [](const Candidate& a, const Candidate& b) { return b.r - a.r < 1.1; };
    distinct += std::unique(found.begin(), found.end(), same) - found.begin();
  }
  const double sweep_s_per_dm =
      dispersion_delay_s(1.0, raw.freq_mhz.front()) - dispersion_delay_s(1.0, raw.freq_mhz.back());
  const FalseAlarms alarms(extent_of(settings, kSamples, true),
                           dm_trials(kDms, kDmStep, sweep_s_per_dm, kSampleTime_s));
  check_within_a_factor_of_two(distinct, kRuns * alarms.expected(settings.sigma));
}

TEST_CASE("false alarms of exactly normalised powers are those of independent half bins") {
  AccelSettings settings = settings_of(0, 1);
  settings.normalisation = Normalisation::photon;
  const SearchExtent extent = extent_of(settings, 1 << 20, false);
  const FalseAlarms alarms(extent);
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
      const FalseAlarms alarms(extent_of(settings, 1 << 16, whitened));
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
  const FalseAlarms one(extent);
  const auto trials = [&](double dm_step) {
    return FalseAlarms(extent, dm_trials(100, dm_step, 1e-3, kSampleTime_s)).expected(4.0) /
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
