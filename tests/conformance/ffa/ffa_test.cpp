#include <algorithm>
#include <numeric>

#include "conformance/comparison.hpp"
#include "conformance/guarded_rows.hpp"
#include "conformance/harness.hpp"
#include "reference/accel/matched_filter.hpp"
#include "reference/ffa/fast_folding.hpp"
#include "stretto/ffa/ffa_finder.hpp"
#include "stretto/ffa/ffa_search.hpp"
#include "support/memory_series.hpp"
#include "support/random.hpp"

namespace stretto::test {
namespace {

/// A series of 1 s samples, so that periods are in samples.
FfaPlan plan_of(Index samples, const FfaSettings& settings) {
  return plan_ffa(settings, {Domain::time, samples, static_cast<double>(samples)});
}

std::vector<FfaPeak> find_cells(const FfaPlan& plan, const reference::Series& samples, int threads,
                                double spare_share) {
  reference::Series sums(samples.size());
  std::exclusive_scan(samples.begin(), samples.end(), sums.begin(), 0.0);
  const auto worker = backend().make_worker(threads);
  const GuardedRows<float> device(*worker, 1, std::vector<float>(sums.begin(), sums.end()));
  const Footprint bytes = backend().footprint<FfaFinder>({plan}, threads);
  const Index workspace =
      bytes.least +
      static_cast<Index>(spare_share * static_cast<double>(bytes.preferred - bytes.least));
  Index count = 0;
  for (const FfaBand& band : plan.bands) {
    count += band.cells();
  }
  std::vector<FfaPeak> cells(count, {NAN});
  const MemoryMeter meter(backend());
  worker->make<FfaFinder>({plan, workspace})->run(device.view(), std::ssize(plan.bands), cells);
  meter.check_within(workspace + 4096);
  return cells;
}

/// Checks every cell's own trial, and all the trials of the first and last cells of each band.
void check_cells(Index length, const FfaSettings& settings) {
  const FfaPlan plan = plan_of(length, settings);
  reference::Series samples(plan.samples);
  Random random(length);
  std::ranges::generate(samples, [&] { return random.normal() / std::sqrt(plan.samples); });
  const std::vector<FfaPeak> cells = find_cells(plan, samples, 3, 0.0);
  Comparison comparison("cells", "band", "cell");
  auto cell = cells.begin();
  for (const FfaBand& band : plan.bands) {
    reference::Series summed;
    for (auto first = samples.begin(); first != samples.end(); first += band.decimation) {
      summed.push_back(std::reduce(first, first + band.decimation));
    }
    const auto snr_of = [&](Index trial) {
      return reference::best_boxcar(reference::fast_fold(
          summed, {band.grid.bins, settings.drift_step, band.radices}, band.first_trial() + trial));
    };
    for (Index i = 0; i < band.cells(); ++i, ++cell) {
      double expected = snr_of(i * kFfaCellTrials + cell->trial);
      comparison.add(band.grid.bins, i, cell->snr, expected, 2e-3);
      const Index end = std::min((i + 1) * kFfaCellTrials, band.coarse.size() * band.grid.segments);
      for (Index trial = i * kFfaCellTrials; trial < end && (i == 0 || i + 1 == band.cells());
           ++trial) {
        expected = std::max(expected, snr_of(trial));
      }
      comparison.add(band.grid.bins, i, cell->snr, expected, 2e-3);
    }
  }
  comparison.check();
  for (const double spare_share : {0.377, 1.0}) {
    CHECK(std::ranges::equal(cells, find_cells(plan, samples, 1, spare_share), [](auto a, auto b) {
      return a.snr == b.snr && a.trial == b.trial && a.boxcar == b.boxcar;
    }));
  }
}

struct Found : FfaSink {
  void write(Index /*item*/, const FfaPlan& /*plan*/,
             std::vector<FourierCandidate> found) override {
    candidates = std::move(found);
  }
  void fail(Index /*item*/, const std::exception_ptr& error) override {
    std::rethrow_exception(error);
  }

  std::vector<FourierCandidate> candidates;
};

constexpr Index kSamples = 60000;
constexpr double kDuration_s = 120.0;

std::vector<FourierCandidate> search_series(Backend& on, const reference::Series& samples,
                                            double sigma = 2.0) {
  MemorySeries series;
  series.add({Domain::time, 0, kDuration_s}, {samples.begin(), samples.end()});
  Monitor monitor;
  Found found;
  constexpr Index kBudget = 16 * kMebibyte;
  const MemoryMeter meter(on);
  ffa_search({on, monitor, 2, kBudget}, {0.4, 200.0, std::nullopt, 2, sigma}, series, found);
  meter.check_within(kBudget);
  return found.candidates;
}

reference::Series make_noise(std::uint64_t seed) {
  reference::Series samples(kSamples);
  Random random(seed);
  std::ranges::generate(samples, [&] { return random.normal(); });
  return samples;
}

TEST_SUITE_BEGIN("sanitize");

TEST_CASE("fast folding: one, two and three merges, and a decimated band") {
  if (backend_or_skip()) {
    example("few bins", [] { check_cells(4000, {25.0, 40.0, 32, 2}); });
    example("long periods", [] { check_cells(4000, {200.0, 500.0, 64, 1}); });
    example("most bins", [] { check_cells(16000, {1900.0, 2000.0, 1024, 2}); });
  }
}

TEST_CASE("fast folding: the spectrum of the running sum") {
  if (!backend_or_skip()) {
    return;
  }
  const FfaPlan plan = plan_of(1000, {20.0, 100.0});
  reference::Spectrum spectrum = Random(1).noise_spectrum(500);
  spectrum[77] = {300.0, 400.0};
  const auto worker = backend().make_worker(2);
  const GuardedRows<Complex> from(*worker, 1, round_to_single(spectrum));
  const GuardedRows<Complex> to(*worker, 1, plan.samples / 2, {5, 0});
  worker->make<FfaFinder>({plan, backend().footprint<FfaFinder>({plan}, 2).least})
      ->integrate(from.view(), to.view());
  spectrum[77] *= std::sqrt(50.0) / 500.0;
  spectrum.resize(plan.samples / 2);
  const std::vector<Complex> sums = to.get();
  Comparison comparison("the spectrum", "", "bin");
  for (Index k = 0; k < std::ssize(sums); ++k) {
    // Delaying a running sum by a sample takes that sample from it.
    const reference::Complex step =
        reference::phasor(static_cast<double>(k) / static_cast<double>(plan.samples)) - 1.0;
    comparison.add(0, k, reference::Complex(sums[k]) * (k < 4 ? 1.0 : step),
                   k < 4 ? 0.0 : spectrum[k], 2e-5);
  }
  comparison.check();
}

TEST_SUITE_END();

TEST_CASE("fast folding: every number of bins, every radix, and four merges") {
  if (backend_or_skip()) {
    for (const int bins : {128, 256, 512}) {
      example(fmt::format("{} bins", bins), [=] { check_cells(20000, {900.0, 1300.0, bins, 2}); });
    }
    for (const int drift_step : {1, 2}) {
      for (int radix = 3; radix <= kMaxFfaRadix; ++radix) {
        // Periods from this one on take radix * radix segments.
        const double low_s = 4000.0 / (2.0 * radix * radix - 1.0);
        example(fmt::format("radix {} and drift step {}", radix, drift_step), [=] {
          check_cells(4000, {low_s, 1.1 * low_s, 32, drift_step});
        });
      }
    }
    example("four merges", [] { check_cells(30000, {20.0, 21.0, 32, 1}); });
  }
}

TEST_CASE("slow search: the best candidate has the pulsar's period, width and matched S/N") {
  if (!backend_or_skip()) {
    return;
  }
  for (const auto& [r, duty] :
       {std::pair{250.37, 0.01}, {55.81, 0.003}, {13.42, 0.004}, {101.6, 0.1}}) {
    CAPTURE(r);
    const reference::Series train = reference::pulse_train(kSamples, r, 0.0, duty, 0.6);
    reference::Series samples = make_noise(static_cast<std::uint64_t>(r));
    std::ranges::transform(samples, train, samples.begin(),
                           [](double a, double b) { return a + 11.0 * b; });
    const FourierCandidate best = search_series(backend(), samples).at(0);
    CHECK(std::abs(best.r - r) < 0.5 * duty);
    CHECK(std::abs(std::log(best.duty_cycle / duty)) < 0.5);
    // The pulsar's own harmonics raise the level by which it is whitened.
    const double share =
        best.snr / std::inner_product(samples.begin(), samples.end(), train.begin(), 0.0);
    CHECK(share > 0.88);
    CHECK(share < 1.06);
    for_each_other_backend([&](Backend& other) {
      const FourierCandidate theirs = search_series(other, samples).at(0);
      CHECK(theirs.r == best.r);
      CHECK(theirs.snr == doctest::Approx(best.snr).epsilon(1e-3));
    });
  }
}

TEST_CASE(
    "slow search: red noise, a burst, a step, few photons, a gap and padding make no candidates") {
  if (!backend_or_skip()) {
    return;
  }
  const std::vector<std::pair<const char*, std::function<void(reference::Series&)>>> faults = {
      {"red noise",
       [](reference::Series& samples) {
         double walk = 0.0;
         std::ranges::transform(
             samples, make_noise(9), samples.begin(),
             [&](double white, double step) { return white + (walk += 0.05 * step); });
       }},
      {"a burst", [](reference::Series& samples) { std::fill_n(&samples[23456], 5, 30.0); }},
      {"a step",
       [](reference::Series& samples) {
         std::for_each(samples.begin() + 41000, samples.end(), [](double& one) { one += 3.0; });
       }},
      {"few photons",
       [](reference::Series& samples) {
         std::ranges::transform(samples, samples.begin(),
                                [](double one) { return one > 2.9 ? 1.0 : 0.0; });
       }},
      {"a gap", [](reference::Series& samples) { std::fill_n(&samples[20000], 9000, 0.5); }},
      {"padding",
       [](reference::Series& samples) { std::fill(samples.begin() + 36000, samples.end(), 0.0); }}};
  std::uint64_t seed = 0;
  for (const auto& [name, add] : faults) {
    INFO(std::string(name));
    reference::Series samples = make_noise(++seed);
    add(samples);
    CHECK(search_series(backend(), samples, 4.0).empty());
  }
}

}  // namespace
}  // namespace stretto::test
