#include "stretto/accel/fourier_interpolator.hpp"

#include <limits>

#include "conformance/comparison.hpp"
#include "conformance/guarded_rows.hpp"
#include "conformance/harness.hpp"
#include "reference/accel/response.hpp"
#include "support/random.hpp"

namespace stretto::test {
namespace {

std::vector<InterpolatedPoint> run_interpolator(Backend& on, int threads,
                                                const std::vector<Complex>& spectrum,
                                                std::span<const RzwPoint> points,
                                                Placement placement) {
  constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
  InterpolatedPoint poison;
  poison.subints.fill({kNan, kNan});
  poison.local_power = kNan;
  std::vector results(points.size(), poison);
  const auto worker = on.make_worker(threads);
  const GuardedRows<Complex> device(*worker, 1, spectrum, placement);
  worker->make<FourierInterpolator>()->run(device.view(), points, results);
  return results;
}

void check_probes(Backend& on, reference::Spectrum spectrum, const std::vector<RzwPoint>& points) {
  const std::vector<Complex> values = round_to_single(spectrum);
  const std::vector<InterpolatedPoint> results = run_interpolator(on, 2, values, points, {17, 0});
  for (Index i = 0; i < std::ssize(points); ++i) {
    const auto [r, z, w] = points[i];
    const reference::Probe expected = reference::probe(spectrum, r, z, w);
    const double error = 1e-5 * expected.rms_amplitude;
    Comparison comparison(
        fmt::format("the probe at r = {}, z = {}, w = {} (part {} is the local power)", r, z, w,
                    kInterpolationSubints),
        "point", "part");
    for (int part = 0; part < kInterpolationSubints; ++part) {
      comparison.add(i, part, results[i].subints.at(part), expected.parts.at(part), error);
    }
    comparison.add(i, kInterpolationSubints, results[i].local_power, expected.local_power,
                   4.0 * error * (std::sqrt(expected.local_power) + error));
    comparison.check();
  }
}

reference::Spectrum make_spectrum(Index bins, double scale) {
  reference::Spectrum spectrum = Random(bins).noise_spectrum(bins);
  reference::add_signal(spectrum, 1500.3, 37.5, {60.0, -80.0});
  spectrum[0] = 1e9;
  for (reference::Complex& value : spectrum) {
    value *= scale;
  }
  return spectrum;
}

/// These cover every probe size, and lie at and past both ends of a spectrum of 3001 bins.
const std::vector<RzwPoint> kPoints = {
    {1500.3, 37.5},   {700.0, 0.0},    {700.5, 1e-3},     {900.49, -116.0}, {1100.7, 117.0},
    {1300.2, -350.0}, {1700.9, 815.0}, {1500.0, -2400.0}, {0.0, 0.0},       {0.4, 2.0},
    {9.75, -30.0},    {63.5, 0.0},     {2999.6, 4.0},     {3040.0, -200.0}, {9000.0, 0.0}};

TEST_SUITE_BEGIN("sanitize");

TEST_CASE("probe: every size, both ends of the spectrum, and extreme scales") {
  if (!backend_or_skip()) {
    return;
  }
  for (const double scale : {1.0, 0.0, 1e20, 1e-20}) {
    example(fmt::format("scale {:g}", scale),
            [&] { check_probes(backend(), make_spectrum(3001, scale), kPoints); });
  }
  example("a spectrum shorter than a probe", [] {
    check_probes(backend(), make_spectrum(21, 1.0), {{10.2, 0.0}, {3.0, -9.0}});
  });
  example("jerk, among points without it", [] {
    check_probes(backend(), make_spectrum(3001, 1.0),
                 {{1500.3, 37.5, 20.0},
                  {700.0, 0.0},
                  {900.2, 0.0, -700.0},
                  {1300.7, -300.0, 4000.0},
                  {3.1, 2.0, -55.5}});
  });
  example("no points", [] { CHECK(run_interpolator(backend(), 1, {1, 2}, {}, {}).empty()); });
}

TEST_SUITE_END();

TEST_CASE("probe: r keeps its fraction far up a long spectrum") {
  if (backend_or_skip()) {
    constexpr Index kBins = 3'000'000;
    reference::Spectrum spectrum = Random(5).noise_spectrum(2000);
    spectrum.insert(spectrum.begin(), kBins - 2000, 0.0);
    check_probes(backend(), spectrum, {{kBins - 1000.123, 0.0}, {kBins - 900.937, 301.7}});
  }
}

TEST_CASE("probe: identical for any threads, and for any number and order of points") {
  if (!backend_or_skip()) {
    return;
  }
  reference::Spectrum spectrum = make_spectrum(3001, 1.0);
  const std::vector<Complex> values = round_to_single(spectrum);
  const std::vector<InterpolatedPoint> few = run_interpolator(backend(), 1, values, kPoints, {});

  Random random(3);
  std::vector<Index> choices;
  std::vector<RzwPoint> points;
  for (int i = 0; i < 70001; ++i) {
    choices.push_back(random.integer(0, i % 64 == 0 ? std::ssize(kPoints) - 1 : 2));
    points.push_back(kPoints[choices.back()]);
  }
  const std::vector<InterpolatedPoint> many = run_interpolator(backend(), 3, values, points, {});
  Comparison comparison("probes among many and among few", "point", "part");
  for (Index i = 0; i < std::ssize(points); ++i) {
    const InterpolatedPoint& expected = few[choices[i]];
    for (int part = 0; part < kInterpolationSubints; ++part) {
      comparison.add(i, part, many[i].subints.at(part), expected.subints.at(part), 0.0);
    }
    comparison.add(i, kInterpolationSubints, many[i].local_power, expected.local_power, 0.0);
  }
  comparison.check();
}

}  // namespace
}  // namespace stretto::test
