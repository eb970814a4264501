#include <algorithm>
#include <bit>

#include "conformance/comparison.hpp"
#include "conformance/guarded_rows.hpp"
#include "conformance/harness.hpp"
#include "reference/accel/matched_filter.hpp"
#include "reference/accel/response.hpp"
#include "stretto/accel/pulse_scorer.hpp"
#include "support/memory_series.hpp"
#include "support/random.hpp"

namespace stretto::test {
namespace {

double expected_snr(const std::vector<reference::Probe>& probes, const RzwPoint& offset,
                    int width) {
  reference::Spectrum harmonics;
  for (const reference::Probe& probe : probes) {
    const auto k = static_cast<double>(harmonics.size() + 1);
    reference::Complex& sum = harmonics.emplace_back();
    for (int part = 0; part < 32; ++part) {
      const double x = (part + 0.5) / 32.0 - 0.5;
      const double turns = offset.r * x + offset.z * (x * x / 2.0 - 1.0 / 24.0) +
                           offset.w * x * (x * x - 0.25) / 6.0;
      sum += probe.parts.at(part) * reference::phasor(-k * turns);
    }
  }
  const double duty = 0.5 * std::pow(1.5, -width);
  const auto used = std::min(harmonics.size(), static_cast<std::size_t>(0.8 / duty) + 1);
  return reference::gaussian_snr(
      reference::limit_stray_lines(harmonics), duty,
      static_cast<int>(std::max<std::size_t>(32, std::bit_ceil(4 * used))));
}

void check_score(const reference::Spectrum& spectrum, const PulseGrid& grid,
                 const PulseScore& score) {
  std::vector<reference::Probe> probes;
  for (int k = 1; k <= grid.harmonics; ++k) {
    probes.push_back(
        reference::probe(spectrum, k * grid.centre.r, k * grid.centre.z, k * grid.centre.w));
  }
  double best = 0.0;
  for (int point = 0; point < grid.points(); ++point) {
    for (int width = 0; width < 15; ++width) {
      best = std::max(best, expected_snr(probes, grid.offset(point), width));
      if (std::floor(1.6 * std::pow(1.5, width)) + 1.0 >= 2.0 * grid.harmonics) {
        break;
      }
    }
  }
  CHECK(score.snr == doctest::Approx(best).epsilon(3e-4));
  CHECK(score.snr ==
        doctest::Approx(expected_snr(probes, grid.offset(score.point), score.width)).epsilon(3e-4));
}

constexpr Index kSamples = 65536;

struct Simulated {
  std::vector<float> samples;
  double matched_snr;  // What the exact filter gives, with the noise.
};

Simulated simulate(double r, double z, double duty, double snr) {
  const reference::Series train = reference::pulse_train(kSamples, r, z, duty, 0.3);
  Random random(static_cast<std::uint64_t>(r));
  std::vector<float> samples;
  double matched = 0.0;
  for (const double pulse : train) {
    matched += pulse * samples.emplace_back(static_cast<float>(random.normal() + snr * pulse));
  }
  return {samples, matched};
}

std::vector<FourierCandidate> search_coherently(Backend& on, int threads, AccelSettings settings,
                                                const std::vector<float>& samples,
                                                Domain domain = Domain::time) {
  settings.coherent = true;
  MemorySeries series;
  series.add({domain, 0, 65.536}, samples);
  Monitor monitor;
  Collector collector;
  search({on, monitor, threads, 256 * kMebibyte}, settings, series, collector);
  return collector.candidates().at(0);
}

AccelSettings with_zmax(int zmax) {
  AccelSettings settings;
  settings.zmax = zmax;
  return settings;
}

TEST_SUITE_BEGIN("sanitize");

TEST_CASE("pulse scores: grids on every axis, a stray line, and both ends of the spectrum") {
  if (!backend_or_skip()) {
    return;
  }
  reference::Spectrum spectrum = Random(4).noise_spectrum(4001);
  for (int k = 1; k <= 9; ++k) {
    reference::add_signal(spectrum, k * 301.23, k * 4.1, 2.5 * reference::phasor(0.37 * k));
  }
  reference::add_signal(spectrum, 3 * 555.5, 0.0, 80.0);
  const std::vector<PulseGrid> grids = {{{301.2, 4.0}, 12, {0.03, 0.2}, 1},
                                        {{555.5}, 7},
                                        {{3990.4, -150.0}, 2, {0.2}, 2},
                                        {{700.1, 2.0, 30.0}, 3, {0.1, 0.8, 9.0}, 1},
                                        {{1666.5}, 1},
                                        {{8.3}, 150},
                                        {{900.3, 560.0, -700.0}, 3}};
  const auto worker = backend().make_worker(2);
  const GuardedRows<Complex> device(*worker, 1, round_to_single(spectrum), {17, 0});
  std::vector<PulseScore> scores(grids.size());
  worker->make<PulseScorer>()->run(device.view(), grids, scores);
  for (std::size_t i = 0; i < grids.size(); ++i) {
    CAPTURE(i);
    check_score(spectrum, grids[i], scores[i]);
  }
  CHECK(scores[0].snr > 8.0);
  CHECK(scores[1].snr < 6.0);
}

TEST_SUITE_END();

TEST_CASE("pulse scores: identical among many grids and among few") {
  if (!backend_or_skip()) {
    return;
  }
  reference::Spectrum spectrum = Random(6).noise_spectrum(5001);
  const std::vector<PulseGrid> few = {{{100.3}, 8}, {{1200.7, 40.0}, 1}, {{9.1}, 468, {0.002}, 1}};
  std::vector<PulseGrid> many;
  many.reserve(9000);
  for (int i = 0; i < 9000; ++i) {
    many.push_back(few[i % 200 == 199 ? 2 : i % 2]);
  }
  const auto worker = backend().make_worker(3);
  const GuardedRows<Complex> device(*worker, 1, round_to_single(spectrum));
  const auto scorer = worker->make<PulseScorer>();
  std::vector<PulseScore> expected(few.size());
  std::vector<PulseScore> scores(many.size());
  scorer->run(device.view(), few, expected);
  scorer->run(device.view(), many, scores);
  Comparison comparison("scores", "grid", "");
  for (int i = 0; i < 9000; ++i) {
    comparison.add(i, 0, scores[i].snr, expected[i % 200 == 199 ? 2 : i % 2].snr, 0.0);
  }
  comparison.check();
}

TEST_CASE("coherent search: the best candidate has the pulsar's place, width and matched S/N") {
  if (!backend_or_skip()) {
    return;
  }
  AccelSettings resampling;
  resampling.resample = {-20000.0, 20000.0};
  struct Case {
    double r, z, duty;
    AccelSettings settings;
  };
  for (const Case& one : {Case{9123.4, -31.0, 0.4, with_zmax(40)},
                          {1500.77, 3.3, 0.06, with_zmax(40)},
                          {201.31, 0.0, 0.01, with_zmax(0)},
                          {1700.2, 4.6, 0.08, resampling}}) {
    example(fmt::format("r = {}", one.r), [&] {
      const Simulated data = simulate(one.r, one.z, one.duty, 12.0);
      const std::vector<float>& samples = data.samples;
      const std::vector<FourierCandidate> found =
          search_coherently(backend(), 1, one.settings, samples);
      const FourierCandidate& best = found.at(0);
      // At this S/N, each limit is four standard deviations.
      CHECK(std::abs(best.r - one.r) < 0.7 * one.duty);
      CHECK(std::abs(best.z - one.z) < 5.4 * one.duty);
      CHECK(std::abs(std::log(best.duty_cycle / one.duty)) < 0.8);
      CHECK(best.snr == doctest::Approx(data.matched_snr).epsilon(0.05));
      CHECK(numbers_of(search_coherently(backend(), 3, one.settings, samples)) ==
            numbers_of(found));
      for_each_other_backend([&](Backend& other) {
        const FourierCandidate theirs = search_coherently(other, 2, one.settings, samples).at(0);
        CHECK(theirs.r == best.r);
        CHECK(theirs.snr == doctest::Approx(best.snr).epsilon(1e-3));
      });
    });
  }
}

TEST_CASE("coherent search: a tone gives no narrow pulses at fractions of its frequency") {
  if (backend_or_skip()) {
    AccelSettings settings = with_zmax(0);
    settings.remove_harmonics = false;
    settings.sigma = 5.0;
    std::vector<float> samples = simulate(100.0, 0.0, 0.1, 0.0).samples;
    for (Index n = 0; n < kSamples; ++n) {
      samples[n] +=
          static_cast<float>(reference::phasor(12000.0 * static_cast<double>(n) / kSamples).real());
    }
    const std::vector<FourierCandidate> found = search_coherently(backend(), 1, settings, samples);
    REQUIRE(found.size() == 1);
    CHECK(std::abs(found[0].r - 12000.0) < 0.05);
  }
}

TEST_CASE("coherent search: lines some tens of bins away cost a faint, wide pulse nothing") {
  if (!backend_or_skip()) {
    return;
  }
  constexpr double kBin = 5000.25;
  Simulated data = simulate(kBin, 0.0, 0.35, 9.5);
  for (const double offset : {-73.6, -41.7, 54.2}) {
    for (Index n = 0; n < kSamples; ++n) {
      const double turns = (kBin + offset) * static_cast<double>(n) / kSamples;
      data.samples[n] += static_cast<float>(0.08 * reference::phasor(turns).real());  // S/N 14.
    }
  }
  const auto found = search_coherently(backend(), 1, with_zmax(4), data.samples);
  const auto pulsar =
      std::ranges::find_if(found, [](const auto& one) { return std::abs(one.r - kBin) < 0.5; });
  REQUIRE(pulsar != found.end());
  CHECK(pulsar->snr == doctest::Approx(data.matched_snr).epsilon(0.05));
}

TEST_CASE("coherent search: noise that is raised in bands too narrow to whiten gives few peaks") {
  if (!backend_or_skip()) {
    return;
  }
  Random random(3);
  std::vector<float> parts(Index{1} << 20);
  for (std::size_t i = 0; i < parts.size(); ++i) {
    parts[i] = static_cast<float>(random.normal() * (i / 2 % 1000 < 200 ? std::sqrt(3.5) : 1.0));
  }
  const std::vector<FourierCandidate> found =
      search_coherently(backend(), 2, with_zmax(20), parts, Domain::frequency);
  // White noise reaches about 6. Judged by their local powers alone, 90 peaks would pass 6.6.
  // Those that still do lie at the bands' edges, or where the level is measured low by chance.
  CHECK(std::ranges::count_if(found, [](const auto& one) { return one.snr > 6.6; }) < 25);
}

}  // namespace
}  // namespace stretto::test
