#include <algorithm>
#include <array>
#include <future>

#include "conformance/accel/search_example.hpp"
#include "conformance/comparison.hpp"
#include "conformance/guarded_rows.hpp"
#include "conformance/harness.hpp"
#include "stretto/accel/peak_finder.hpp"
#include "stretto/accel/resample_finder.hpp"
#include "stretto/accel/resample_plan.hpp"
#include "stretto/accel/search.hpp"
#include "stretto/backend/buffer.hpp"
#include "support/random.hpp"

namespace stretto::test {
namespace {

using Spec = SearchSpec;
using enum Normalisation;
using enum SearchSpec::Content;

void for_each_example(const std::vector<Spec>& specs,
                      const std::function<void(const SearchExample&)>& body) {
  if (backend_or_skip()) {
    for (const Spec& spec : specs) {
      example(spec.describe(), [&] { body(SearchExample(spec)); });
    }
  }
}

void check_with_preferred(const SearchExample& subject) {
  subject.check(subject.run(backend(), 1, 1.0));
}

void check_with_least_too(const SearchExample& subject) {
  const std::vector<Peak> peaks = subject.run(backend(), 1, 1.0);
  subject.check(peaks);
  check_identical("peaks in the least workspace on 2 threads, and in the preferred on one",
                  subject.run(backend(), 2, 0.0), peaks);
}

Spec random_spec(std::uint64_t seed) {
  Random random(seed);
  Spec spec{.seed = seed};
  spec.zmax = 2 * static_cast<int>(std::pow(30.0, random.uniform()) - 1.0);
  spec.bins = random.integer(100, 300 + 12000 / (1 + spec.zmax / 4));
  spec.harmonics = 1 << (seed % 6);
  spec.normalisation = static_cast<Normalisation>(seed / 6 % 3);
  const bool cut = spec.normalisation != photon && random.integer(0, 3) == 0;
  spec.first_bin = cut ? random.integer(1, spec.bins / 2) : 0;
  spec.low_bin = random.integer(0, random.coin() ? 12 : spec.bins - 1);
  if (random.coin()) {
    spec.high_bin = random.integer(std::max({Index{1}, spec.low_bin, spec.first_bin}), spec.bins);
  }
  spec.every_peak_window = random.integer(0, 3) > 0;
  return spec;
}

std::vector<FourierCandidate> search_spectrum(Backend& on, const SearchExample& subject,
                                              int threads) {
  const auto worker = on.make_worker(threads);
  const GuardedRows<Complex> spectrum(*worker, 1, subject.values());
  const Footprint footprint = on.footprint<PeakFinder>({subject.plan()}, threads);
  Monitor monitor;
  return SpectrumSearch(*worker, subject.plan(),
                        threads == 1 ? footprint.preferred : footprint.least, threads, monitor)
      .run(spectrum.view())
      .candidates;
}

/// `tolerance` is relative, and 0 asks for identical lists.
void check_same_candidates(const std::vector<FourierCandidate>& got,
                           const std::vector<FourierCandidate>& expected, double tolerance) {
  CHECK(got.size() == expected.size());
  for (std::size_t i = 0; i < std::min(got.size(), expected.size()); ++i) {
    INFO("candidate " << i + 1 << ", at r = " << expected[i].r);
    CHECK(got[i].r == expected[i].r);
    CHECK(got[i].z == expected[i].z);
    CHECK(got[i].w == expected[i].w);
    CHECK(got[i].harmonics == expected[i].harmonics);
    CHECK(std::abs(got[i].sigma - expected[i].sigma) <= tolerance * expected[i].sigma);
    CHECK(std::abs(got[i].coherent_power - expected[i].coherent_power) <=
          10.0 * tolerance * expected[i].coherent_power);
  }
}

TEST_SUITE_BEGIN("sanitize");

TEST_CASE("peaks: every number of harmonics") {
  std::vector<Spec> specs;
  for (int harmonics = 1; harmonics <= kMaxHarmonics; harmonics *= 2) {
    specs.push_back({.bins = 2301, .zmax = 0, .harmonics = harmonics});
    specs.push_back({.bins = 701, .zmax = 14, .harmonics = harmonics});
  }
  for_each_example(specs, check_with_preferred);
}

TEST_CASE("peaks: every normalisation, in the least workspace") {
  std::vector<Spec> specs;
  for (const Normalisation normalisation : {median, local_power, photon, whitened}) {
    specs.push_back({.bins = 1301, .zmax = 4, .normalisation = normalisation, .low_bin = 1100});
  }
  specs.push_back({.bins = 9001, .zmax = 6, .harmonics = 32, .low_bin = 8900});
  for_each_example(specs, check_with_least_too);
}

TEST_CASE("peaks: wide templates over short ranges") {
  for_each_example(
      {{.bins = 1501, .zmax = 60, .low_bin = 1000, .high_bin = 1200},
       {.bins = 1501, .zmax = 200, .harmonics = 16, .low_bin = 900, .high_bin = 1000},
       {.bins = 2501, .zmax = 600, .harmonics = 4, .low_bin = 1200, .high_bin = 1230},
       {.bins = 5501, .zmax = 1200, .harmonics = 2, .low_bin = 2001, .high_bin = 2020}},
      check_with_preferred);
}

TEST_CASE("peaks: spectra that are short, cut or empty") {
  for_each_example({{.bins = 2},
                    {.bins = 9, .zmax = 20, .harmonics = 32},
                    {.bins = 32, .zmax = 2, .normalisation = local_power},
                    {.bins = 101, .zmax = 200},
                    {.bins = 1501, .zmax = 4, .low_bin = 777, .high_bin = 777},
                    {.bins = 1501, .zmax = 4, .first_bin = 613},
                    {.bins = 1501, .normalisation = local_power, .first_bin = 613, .low_bin = 900},
                    {.bins = 501, .zmax = 4, .content = zero},
                    {.bins = 501, .normalisation = local_power, .content = zero},
                    {.bins = 501, .normalisation = photon, .content = zero}},
                   check_with_preferred);
}

TEST_CASE("peaks: every tuning") {
  for_each_example({{.bins = 5001, .zmax = 0, .harmonics = 16},
                    {.bins = 2501, .zmax = 20},
                    {.bins = 1501, .zmax = 200, .harmonics = 4, .low_bin = 900, .high_bin = 1000}},
                   [](const SearchExample& subject) {
                     for_each_tuning({"accel", "plane-cufft"}, [&](Backend& tuned) {
                       subject.check(subject.run(tuned, 1, 1.0));
                     });
                   });
}

TEST_CASE("peaks: jerk") {
  for_each_example({{.bins = 401, .zmax = 6, .wmax = 60, .low_bin = 20, .high_bin = 45},
                    {.bins = 301, .zmax = 0, .wmax = 20, .harmonics = 1, .normalisation = photon},
                    {.bins = 9001, .zmax = 4, .wmax = 40, .harmonics = 32, .low_bin = 8990},
                    {.bins = 1301,
                     .zmax = 6,
                     .wmax = 60,
                     .harmonics = 4,
                     .low_bin = 1270,
                     .every_peak_window = false}},
                   check_with_least_too);
}

TEST_CASE("peaks: resampling, for every number of harmonics") {
  std::vector<Spec> specs;
  for (int harmonics = 1; harmonics <= kMaxHarmonics; harmonics *= 2) {
    specs.push_back(
        {.bins = harmonics % 3 == 1 ? 1001 : 2160, .trials = {-3, 3}, .harmonics = harmonics});
  }
  for_each_example(specs, check_with_least_too);
}

TEST_SUITE_END();

TEST_CASE("peaks: jerk, with wide templates, tiles and a bright pulsar") {
  for_each_example(
      {{.bins = 1201, .zmax = 0, .wmax = 1700, .harmonics = 2, .low_bin = 700, .high_bin = 715},
       {.bins = 901, .zmax = 60, .wmax = 40, .low_bin = 600, .high_bin = 640},
       {.bins = 701, .zmax = 6, .wmax = 60, .first_bin = 213, .high_bin = 300, .signal = 1e4},
       {.bins = 301, .zmax = 2, .wmax = 40, .content = zero}},
      check_with_preferred);
  for_each_example(
      {{.bins = 3001, .zmax = 6, .wmax = 40, .harmonics = 4}}, [](const SearchExample& subject) {
        const std::vector<Peak> peaks = subject.run(backend(), 1, 1.0);
        CHECK(std::ssize(peaks) == subject.plan().peak_windows().size() * subject.plan().levels());
        check_identical("peaks in tiles on 3 threads, and in one piece",
                        subject.run(backend(), 3, 0.6), peaks);
      });
}

TEST_CASE("peaks: resampling, at the limit of drift, in several batches and of awkward spectra") {
  for_each_example(
      {{.bins = 1001, .trials = {-12, 13}},
       {.bins = 2880, .trials = {-32, 35}, .harmonics = 2, .low_bin = 1200, .high_bin = 1900},
       {.bins = 6000, .trials = {-75, -72}, .every_peak_window = false},
       {.bins = 2048, .trials = {0, 2}, .normalisation = local_power, .first_bin = 613},
       {.bins = 1024, .trials = {1, 3}, .normalisation = photon, .signal = 1e3},
       {.bins = 2, .trials = {0, 1}},
       {.bins = 500, .trials = {-1, 2}, .content = zero}},
      check_with_least_too);
}

TEST_CASE("peaks: a resampled spectrum is the reference's") {
  for_each_example({{.bins = 1001, .trials = {-12, 13}}}, [](const SearchExample& subject) {
    const auto worker = backend().make_worker(1);
    const auto finder = worker->make<ResampleFinder>({subject.plan()});
    finder->run(GuardedRows<Complex>(*worker, 1, subject.values()).view());
    std::vector<Complex> values(subject.values().size());
    Comparison comparison("the spectra", "trial", "bin");
    for (const Index trial : {12, 0, -1, -12}) {
      download(*worker, finder->spectrum_of(trial), one_row(std::span(values)));
      for (Index bin = 1; bin < std::ssize(values); ++bin) {
        comparison.add(trial, bin, values[bin], subject.resampled().spectrum(trial)[bin], 2e-5);
      }
    }
    comparison.check();
  });
}

TEST_CASE("peaks: seeded awkward shapes") {
  std::vector<Spec> specs(36);
  for (std::uint64_t seed = 0; seed < specs.size(); ++seed) {
    specs[seed] = random_spec(seed);
  }
  for_each_example(specs, check_with_least_too);
}

TEST_CASE("peaks: extreme values") {
  std::vector<Spec> specs;
  for (const Normalisation normalisation : {median, local_power, photon}) {
    const Spec plain = {.bins = 4001, .zmax = 4, .harmonics = 4, .normalisation = normalisation};
    const auto add = [&]() -> Spec& { return specs.emplace_back(plain); };
    const double huge = normalisation == photon ? 1e17 : 1e20;  // Bin 0 holds its square.
    add().scale = huge;
    add().scale = 1.0 / huge;
    if (normalisation != photon) {
      add().scale = 5e-41;  // No float is large enough to scale it back.
    }
    add().signal = 1e4;
    add().content = half_zero;
    add().content = spike;
  }
  for_each_example(specs, check_with_preferred);
}

TEST_CASE("peaks: a bin so bright that its rounding outweighs the noise hides nothing nearby") {
  // The reference's direct sums ignore a spike beyond the reach of the templates. An FFT spreads
  // the spike's rounding error over its whole segment, far above the noise.
  constexpr Index kSpike = 2000;
  const Spec spec = {.bins = 2 * kSpike + 1, .zmax = 4, .harmonics = 1, .normalisation = photon};
  for_each_example({spec}, [](const SearchExample& subject) {
    const auto worker = backend().make_worker(1);
    const auto finder = worker->make<PeakFinder>(
        {subject.plan(), backend().footprint<PeakFinder>({subject.plan()}, 1).preferred});
    const auto peaks_clear_of_spike = [&](float amplitude) {
      std::vector<Complex> values = subject.values();
      values[kSpike] *= amplitude;
      std::vector<Peak> peaks =
          sorted(finder->run(GuardedRows<Complex>(*worker, 1, values).view()));
      std::erase_if(peaks, [](const Peak& peak) {
        return std::abs(peak.half_bin / kPeakWindowHalfBins - 2 * kSpike / kPeakWindowHalfBins) < 5;
      });
      return peaks;
    };
    for (const float amplitude : {1e5F, 1e7F, 1e9F, 1e13F}) {
      check_identical(fmt::format("peaks beside a spike of {}, and without it", amplitude),
                      peaks_clear_of_spike(amplitude), peaks_clear_of_spike(1.0F));
    }
  });
}

TEST_CASE("peaks: every method of correlation gives the same ones beside bright signals") {
  // Methods differ only in their upper bounds, so a bound that is too low shows as another peak.
  std::vector<Spec> specs;
  for (const double signal : {3e2, 1e4, 1e6, 1e9}) {
    const Spec plain = {
        .bins = 1201, .zmax = 24, .harmonics = 1, .normalisation = photon, .signal = signal};
    specs.push_back(plain);
    specs.emplace_back(plain).zmax = 0;
    specs.back().wmax = 20;
  }
  for_each_example(specs, [](const SearchExample& subject) {
    const std::vector<Peak> peaks = subject.run(backend(), 1, 1.0);
    subject.check(peaks);
    for_each_other_backend([&](Backend& other) {
      if (!other.info().is_host) {
        check_identical("the peaks of two methods", peaks, subject.run(other, 1, 1.0));
      }
    });
  });
}

TEST_CASE("peaks: every tuning gives the same ones beside bright signals, for any zmax") {
  for_each_example({{.bins = 701, .zmax = 50, .harmonics = 2, .signal = 1e6},
                    {.bins = 701, .zmax = 130, .harmonics = 1, .signal = 1e4},
                    {.bins = 701, .zmax = 210, .harmonics = 1, .signal = 1e9}},
                   [](const SearchExample& subject) {
                     const std::vector<Peak> peaks = subject.run(backend(), 1, 1.0);
                     subject.check(peaks);
                     for_each_tuning({"accel"}, [&](Backend& tuned) {
                       check_identical("the peaks of two tunings", peaks,
                                       subject.run(tuned, 1, 0.0));
                     });
                   });
}

TEST_CASE("peaks: long searches") {
  for_each_example({{.bins = 150001, .zmax = 0, .harmonics = 16},
                    {.bins = 20001, .zmax = 10, .harmonics = 32, .low_bin = 100},
                    {.bins = 4301, .zmax = 200, .low_bin = 5}},
                   check_with_preferred);
}

TEST_CASE("peaks: wide searches far up the spectrum, where each harmonic has its own strip") {
  for_each_example(
      {{.bins = 90001, .zmax = 200, .harmonics = 32, .low_bin = 80000, .high_bin = 80100},
       {.bins = 30001, .zmax = 600, .harmonics = 16, .low_bin = 20000, .high_bin = 20040},
       {.bins = 30001, .zmax = 1200, .harmonics = 8, .low_bin = 29970}},
      check_with_least_too);
}

TEST_CASE("peaks: identical for any workspace and threads") {
  for_each_example(
      {{.bins = 40001, .zmax = 0, .harmonics = 32},
       {.bins = 20001, .zmax = 30, .harmonics = 16, .low_bin = 50},
       {.bins = 12001, .zmax = 200, .low_bin = 9000}},
      [](const SearchExample& subject) {
        const std::vector<Peak> peaks = subject.run(backend(), 1, 1.0);
        CHECK(std::ssize(peaks) == subject.plan().peak_windows().size() * subject.plan().levels());
        for (const auto& [threads, share] : {std::pair{1, 0.03}, {2, 0.3}, {5, 0.7}, {1, 3.0}}) {
          check_identical(fmt::format("peaks on {} threads with {} of the spare "
                                      "workspace, and on one with all",
                                      threads, share),
                          subject.run(backend(), threads, share), peaks);
        }
      });
}

TEST_CASE("peaks: workers that run side by side leave each other alone") {
  for_each_example({{.bins = 30001, .zmax = 20}}, [](const SearchExample& subject) {
    const std::vector<Peak> alone = subject.run(backend(), 1, 1.0);
    const auto worker = backend().make_worker(1);
    const GuardedRows<Complex> spectrum(*worker, 1, subject.values());
    const Index workspace_bytes = backend().footprint<PeakFinder>({subject.plan()}, 1).preferred;
    const auto find_peaks = [&] {
      const auto own = backend().make_worker(1);
      const auto finder = own->make<PeakFinder>({subject.plan(), workspace_bytes});
      finder->run(spectrum.view());
      return finder->run(spectrum.view());
    };
    std::array runs = {std::async(std::launch::async, find_peaks),
                       std::async(std::launch::async, find_peaks),
                       std::async(std::launch::async, find_peaks)};
    for (auto& run : runs) {
      check_identical("peaks beside other workers and alone", sorted(run.get()), alone);
    }
  });
}

TEST_CASE("candidates: identical for any workspace and threads, and alike on any backend") {
  for_each_example({{.bins = 30001, .zmax = 0, .harmonics = 16, .every_peak_window = false},
                    {.bins = 9001, .zmax = 100, .low_bin = 500, .every_peak_window = false}},
                   [](const SearchExample& subject) {
                     const std::vector<FourierCandidate> candidates =
                         search_spectrum(backend(), subject, 1);
                     CHECK(candidates.size() >= 2);
                     check_same_candidates(search_spectrum(backend(), subject, 3), candidates, 0.0);
                     for_each_other_backend([&](Backend& other) {
                       check_same_candidates(candidates, search_spectrum(other, subject, 1), 1e-3);
                     });
                   });
}

}  // namespace
}  // namespace stretto::test
