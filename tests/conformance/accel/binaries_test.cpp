// The whole search of simulated pulsars in orbit, by each method.
#include <numbers>

#include "conformance/harness.hpp"
#include "reference/base/types.hpp"
#include "stretto/accel/search_schedule.hpp"
#include "stretto/base/observation.hpp"
#include "stretto/simulate/simulation.hpp"
#include "support/memory_series.hpp"
#include "support/random.hpp"

namespace stretto::test {
namespace {

constexpr Index kSamples = 1 << 14;
constexpr double kSampleTime_s = 0.02;
constexpr double kDuration_s = kSamples * kSampleTime_s;

/// Searches for a simulated pulsar, with either the minimum or the preferred amount of memory.
std::vector<FourierCandidate> search_for(const SimulatedPulsar& pulsar,
                                         const AccelSettings& settings,
                                         Index Footprint::*budget = &Footprint::preferred) {
  const SimulatedSeries series(kSamples, kSampleTime_s, {{pulsar}, 7});
  Monitor monitor;
  Resources resources{backend(), monitor, 1, 0};
  const auto bank = make_template_bank(settings, 1);
  const SeriesShape shape = series.shape(0);
  const AccelPlan plan =
      plan_accel_search(settings, {{0, shape.values / 2}, shape.duration_s}, bank);
  resources.memory_bytes =
      search_worker_bytes(resources.backend, plan, true, resources.threads).*budget;
  const MemoryMeter meter(backend());
  Collector sink;
  search(resources, settings, series, sink, {}, bank);
  meter.check_within(resources.memory_bytes);
  REQUIRE(sink.failures().empty());
  return sink.candidates().at(0);
}

/// The refined fundamental must lie within four standard deviations of the true value.
void check_motion(const FourierCandidate& found, const MeanMotion& truth) {
  const HarmonicFit& fit = found.fits.at(0);
  CHECK(std::abs(found.r - truth.r) <= 2.0 * found.r_error());
  CHECK(std::abs(found.z - truth.z) <= 2.0 * found.z_error());
  CHECK(std::abs(fit.z - truth.z) <= 4.0 * fit.z_error());
}

TEST_CASE("binaries: the jerk search finds a tight orbit that the acceleration search misses") {
  if (!backend_or_skip()) {
    return;
  }
  const SimulatedPulsar pulsar = {
      .period_s = 0.1523, .duty_cycle = 0.5, .snr = 10.5, .orbit = {{3000.0, 140.0, 0.001}}};
  const MeanMotion truth = mean_motion(pulsar, kDuration_s);
  REQUIRE(truth.w > 250.0);

  AccelSettings settings;
  settings.harmonics = 1;
  settings.sigma = 3.0;
  settings.zmax = 200;
  CHECK(search_for(pulsar, settings).empty());

  settings.zmax = 8;
  settings.wmax = 340;
  const FourierCandidate found = search_for(pulsar, settings).at(0);
  CHECK(found.sigma > 5.0);
  check_motion(found, truth);
  CHECK(std::abs(found.w - truth.w) <= found.w_error());
  CHECK(std::abs(found.fits.at(0).w - truth.w) <= 10.0);
}

TEST_CASE("binaries: both methods give the same frequency and acceleration for ten") {
  if (!backend_or_skip()) {
    return;
  }
  AccelSettings correlating;
  correlating.zmax = 50;
  AccelSettings resampling;
  resampling.resample = {-6000.0, 6000.0};
  Random random(10);
  for (int binary = 0; binary < 10; ++binary) {
    const SimulatedPulsar pulsar = {.period_s = random.uniform(0.35, 0.7),
                                    .duty_cycle = 0.06,
                                    .snr = 25.0,
                                    .orbit = {{40000.0, 700.0, 0.1 * binary + 0.03}}};
    const MeanMotion truth = mean_motion(pulsar, kDuration_s);
    INFO("r = " << truth.r << ", z = " << truth.z);
    const FourierCandidate fourier = search_for(pulsar, correlating).at(0);
    const FourierCandidate resampled = search_for(pulsar, resampling, &Footprint::least).at(0);
    check_motion(fourier, truth);
    check_motion(resampled, truth);
    const HarmonicFit& a = fourier.fits.at(0);
    const HarmonicFit& b = resampled.fits.at(0);
    CHECK(std::abs(a.r - b.r) < 0.5 * a.r_error());
    CHECK(std::abs(a.z - b.z) < 0.5 * a.z_error());
    CHECK(std::abs(std::remainder(a.phase_rad - b.phase_rad, 2.0 * std::numbers::pi)) < 0.1);
    CHECK(resampled.sigma == doctest::Approx(fourier.sigma).epsilon(0.1));
  }
}

TEST_CASE(
    "binaries: resampling measures a drift beyond any template's, and zaps before it drifts") {
  if (!backend_or_skip()) {
    return;
  }
  constexpr Index kLong = 1 << 17;
  constexpr double kR = 55123.3;
  constexpr double kDrift = 0.04;  // z / r
  constexpr double kBirdie = 1200.0;
  Random random(11);
  std::vector<float> samples;
  for (Index n = 0; n < kLong; ++n) {
    // A pulse emitted at time e arrives at u = e + kDrift e (1 - e) / 2.
    const double u = static_cast<double>(n) / kLong;
    const double b = 1.0 + kDrift / 2.0;
    const double emitted = (b - std::sqrt(b * b - 2.0 * kDrift * u)) / kDrift;
    samples.push_back(static_cast<float>(random.normal() +
                                         0.1 * reference::phasor(kR * emitted).real() +
                                         reference::phasor(kBirdie * u).real()));
  }
  MemorySeries series;
  series.add({Domain::time, 0, kDuration_s}, samples);

  AccelSettings settings;
  settings.harmonics = 1;
  settings.sigma = 5.0;
  const double acceleration_m_s2 = kDrift * kSpeedOfLight_m_s / kDuration_s;
  settings.resample = {acceleration_m_s2 - 100.0, acceleration_m_s2 + 100.0};
  const auto search_with = [&](const ZapSettings& zapping) {
    Monitor monitor;
    Collector sink;
    search({backend(), monitor, 2, kGibibyte}, settings, series, sink, zapping);
    return sink.candidates().at(0);
  };
  CHECK(search_with({}).size() > 1);
  const std::vector<FourierCandidate> found = search_with({{{kBirdie / kDuration_s, 0.02}}});
  REQUIRE(found.size() == 1);
  const HarmonicFit& fit = found[0].fits.at(0);
  CHECK(std::abs(fit.r - kR) < 4.0 * fit.r_error());
  CHECK(std::abs(fit.z - kDrift * kR) < 4.0 * fit.z_error());
  CHECK(fit.power > 150.0);
}

}  // namespace
}  // namespace stretto::test
