// Resampling for a bank of orbits, and the whole search of one.
#include <algorithm>
#include <numbers>

#include "conformance/guarded_rows.hpp"
#include "conformance/harness.hpp"
#include "reference/orbit/orbit.hpp"
#include "reference/spectrum/fourier.hpp"
#include "stretto/accel/search.hpp"
#include "stretto/accel/search_schedule.hpp"
#include "support/memory_series.hpp"
#include "support/random.hpp"

namespace stretto::test {
namespace {

constexpr double kDuration_s = 100.0;

/// More than a GPU's batch of them. The last is eccentric, and the pulsar's.
std::vector<OrbitTemplate> some_orbits() {
  std::vector<OrbitTemplate> bank;
  bank.reserve(70);
  for (int i = 0; i < 69; ++i) {
    bank.push_back({0.03 + 0.001 * i, 0.09, 1.7 * i});
  }
  bank.push_back({0.05, 0.11, 2.0, 0.7, 0.45});
  return bank;
}

/// Noise, and a sinusoid of this mean frequency in the orbit of a template.
std::vector<double> series_in(const OrbitTemplate& one, Index samples, double r, double amplitude) {
  const reference::Orbit orbit{one.rate_rad_s, one.radius_s, one.phase_rad, one.periastron_rad,
                               one.eccentricity};
  const double own_s = orbit.departure(kDuration_s);
  // The orbit is smooth, so it is solved at only some of the samples.
  constexpr Index kStride = 8;
  const double step_s = kDuration_s * kStride / static_cast<double>(samples);
  Random random(samples);
  std::vector<double> series;
  for (double before = 0.0, time_s = step_s; std::ssize(series) < samples; time_s += step_s) {
    const double after = r * orbit.departure(time_s) / own_s;
    for (Index i = 0; i < kStride && std::ssize(series) < samples; ++i) {
      const double turns = std::lerp(before, after, static_cast<double>(i) / kStride);
      series.push_back(random.normal() + amplitude * std::cos(2.0 * std::numbers::pi * turns));
    }
    before = after;
  }
  return series;
}

AccelPlan plan_for(Index samples) {
  AccelSettings settings;
  settings.harmonics = 2;
  settings = settings.for_orbits(std::make_shared<const OrbitBank>(some_orbits(), kDuration_s));
  return plan_accel_search(settings, {{0, samples / 2}, kDuration_s},
                           make_template_bank(settings, 1));
}

TEST_SUITE_BEGIN("sanitize");

TEST_CASE("orbits: a template puts its own pulsar's power back into one bin") {
  if (!backend_or_skip()) {
    return;
  }
  constexpr double kAmplitude = 0.4;
  constexpr Index kBin = 1200;
  for (const Index samples : {8192, 7010}) {
    const AccelPlan plan = plan_for(samples);
    for (const int trial : {3, 69}) {
      INFO(samples, " samples, template ", trial);
      reference::Spectrum exact =
          reference::packed_spectrum(series_in(some_orbits()[trial], samples, kBin, kAmplitude));
      for (auto& bin : exact) {
        bin /= std::sqrt(static_cast<double>(samples));  // A coherent plan expects a level of 1.
      }
      const auto worker = backend().make_worker(1);
      const GuardedRows<Complex> spectrum(*worker, 1,
                                          std::vector<Complex>(exact.begin(), exact.end()));
      const MemoryMeter meter(backend());
      const auto finder = worker->make<ResampleFinder>({plan});
      std::vector<Peak> peaks = finder->run(spectrum.view());
      meter.check_within(backend().footprint<ResampleFinder>({plan}, 1).least);

      std::erase_if(peaks, [](const Peak& peak) { return peak.harmonics > 1; });
      const Peak best = std::ranges::max(peaks, {}, &Peak::power);
      CHECK(best.z_index == trial);
      CHECK(best.half_bin == 2 * kBin);
      // Noise moves it by 8%.
      const double expected = static_cast<double>(samples) * kAmplitude * kAmplitude / 4.0;
      CHECK(best.power > 0.7 * expected);
      CHECK(best.power < 1.25 * expected);
    }
  }
}

TEST_SUITE_END();

TEST_CASE("orbits: the search gives a pulsar its orbit and its mean frequency") {
  if (!backend_or_skip()) {
    return;
  }
  constexpr Index kSamples = 16384;
  const std::vector<double> values = series_in(some_orbits().back(), kSamples, 2500.3, 0.16);
  MemorySeries series;
  series.add({Domain::time, kSamples, kDuration_s}, {values.begin(), values.end()});
  const AccelPlan plan = plan_for(kSamples);
  Monitor monitor;
  const Resources resources{backend(), monitor, 1,
                            search_worker_bytes(backend(), plan, true, 1).least};
  Collector sink;
  search(resources, plan.settings, series, sink);
  REQUIRE(sink.failures().empty());
  const FourierCandidate found = sink.candidates().at(0).at(0);
  CHECK(std::abs(found.r - 2500.3) < 0.3);
  CHECK(found.snr == doctest::Approx(0.16 * std::sqrt(kSamples / 2.0)).epsilon(0.2));
  REQUIRE(found.orbit);
  CHECK(found.orbit->eccentricity == 0.45);
}

}  // namespace
}  // namespace stretto::test
