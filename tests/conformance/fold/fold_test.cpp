#include <hwy/targets.h>

#include <algorithm>
#include <numeric>

#include "conformance/harness.hpp"
#include "reference/fold/folding.hpp"
#include "stretto/fold/fold_stages.hpp"
#include "stretto/fold/fold_summary.hpp"
#include "support/memory_source.hpp"
#include "support/random.hpp"

namespace stretto::test {
namespace {

constexpr double kSampleTime_s = 1e-3;

RawShape shape_of(const RawLayout& layout, Index spectra) {
  RawShape shape{layout, {}, 300.0 / layout.channels, kSampleTime_s, spectra, {}};
  for (int channel = 0; channel < layout.channels; ++channel) {
    shape.freq_mhz.push_back(1200.0 + channel * shape.channel_width_mhz);
  }
  return shape;
}

struct Data {
  std::vector<reference::Series> of_channel;
  MemorySource source;
};

Data make_data(const RawShape& shape, const std::function<double(int, Index)>& value_of) {
  const RawLayout& layout = shape.layout;
  std::vector<reference::Series> of_channel(layout.channels);
  std::vector<std::byte> packed(shape.spectra * layout.spectrum_bytes());
  std::vector<float> values(layout.channels);
  for (Index t = 0; t < shape.spectra; ++t) {
    for (int channel = 0; channel < layout.channels; ++channel) {
      values[channel] = static_cast<float>(value_of(channel, t));
      of_channel[channel].push_back(values[channel]);
    }
    pack_spectrum(layout, values,
                  std::span(packed).subspan(t * layout.spectrum_bytes(), layout.spectrum_bytes()));
  }
  return {std::move(of_channel), MemorySource(shape, std::move(packed))};
}

/// Makes noise mostly near the top of the type's range, where a sum would overflow first.
Data make_noise(const RawLayout& layout, Index spectra) {
  const int top = (1 << std::min(sample_bits(layout.type), 16)) - 1;
  Random random(spectra);
  return make_data(shape_of(layout, spectra), [&](int, Index) {
    const Index level = std::max(random.integer(0, top), random.integer(0, 7) > 0 ? Index{top} : 0);
    return static_cast<double>(level - sample_bias(layout.type)) *
           (layout.type == SampleType::f32 ? 0x1p-30 : 1.0);
  });
}

std::vector<FoldCube> fold_all(const FoldSource& source, const FoldGeometry& geometry,
                               std::span<const FoldSpec> specs, int threads = 2,
                               Index budget = kGibibyte) {
  Monitor monitor;
  const Resources resources{backend(), monitor, threads, budget};
  const MemoryMeter meter(backend());
  std::vector<FoldCube> folds;
  while (folds.size() < specs.size()) {
    const FoldPass pass = schedule_folds(resources, source, geometry, specs.subspan(folds.size()));
    for (FoldCube& one : fold(resources, source, pass, 1.0).folds) {
      folds.push_back(std::move(one));
    }
  }
  meter.check_within(budget);
  return folds;
}

void check_cell(const FoldCube& found, Index cell, const reference::Series& series,
                const reference::Series& profile) {
  const auto count = static_cast<double>(series.size());
  const double mean = std::accumulate(series.begin(), series.end(), 0.0) / count;
  double variance = 0.0;
  for (const double value : series) {
    variance += (value - mean) * (value - mean) / (count - 1.0);
  }
  CHECK(found.moments[cell].samples == count);
  CHECK(std::abs(found.moments[cell].mean - mean) <= 1e-10 * std::abs(mean));
  CHECK(std::abs(found.moments[cell].variance - variance) <= 1e-8 * variance);
  double worst = 0.0;
  for (int bin = 0; bin < found.spec.bins; ++bin) {
    worst = std::max(worst, std::abs(found.profile(cell)[bin] - profile[bin]));
  }
  // The product interpolates bin edges with a quadratic over each step, while the reference
  // interpolates linearly within each sample.
  CHECK(worst <= 1e-3 * std::sqrt(variance * count / found.spec.bins));
}

void check_folds(const Data& data, const FoldGeometry& geometry,
                 const std::vector<FoldSpec>& specs) {
  for (const FoldCube& found : fold_all({data.source}, geometry, specs)) {
    const FoldSpec& spec = found.spec;
    REQUIRE(found.subints * spec.merged_subints == geometry.subints);
    const reference::Rotation rotation{spec.phase_turns, spec.spin.freq_hz, spec.spin.fdot_hz_s,
                                       spec.spin.fddot_hz_s2};
    for (Index cell = 0; cell < Index{found.subints} * found.subbands; ++cell) {
      CAPTURE(spec.bins);
      CAPTURE(cell);
      const Index subint = cell / found.subbands;
      const Index first = geometry.spectra.size() * subint / found.subints;
      const Index end = geometry.spectra.size() * (subint + 1) / found.subints;
      const Index top = geometry.channels() -
                        (found.subbands - 1 - cell % found.subbands) * geometry.subband_channels;
      const reference::Series series = reference::align_channels(
          data.of_channel, data.source.shape().freq_mhz,
          {std::max<Index>(0, top - geometry.subband_channels), top}, spec.dm, kSampleTime_s,
          {geometry.spectra.begin + first, geometry.spectra.begin + end});
      check_cell(found, cell, series,
                 reference::fold_subint(series, first, kSampleTime_s, rotation, spec.bins));
    }
  }
}

/// These cover bins wider and narrower than a sample, and a period longer than a sub-integration.
const std::vector<FoldSpec> kSpecs = {{{97.31, 0.2, -0.1}, 0.3, 0.0, 7},
                                      {{211.7}, 0.0, 37.5, 300},
                                      {{0.83, 1e-4}, 0.9, 140.0, 64, 2}};

TEST_CASE("every sample type is folded as the reference folds it" *
          doctest::test_suite("sanitize")) {
  if (!backend_or_skip()) {
    return;
  }
  using enum SampleType;
  const std::vector<std::pair<RawLayout, int>> cases = {
      {{24, u1, true, true}, 12},    {{20, u2, false, true}, 7},  {{6, u4, true, false}, 6},
      {{35, u8, true, false}, 2},    {{5, i8, false, false}, 3},  {{9, u16, true, false}, 5},
      {{4, i16, false, false}, 4},   {{1, f32, false, false}, 1}, {{7, f32, true, false}, 4},
      {{300, u8, false, false}, 300}};
  for (const auto& one : cases) {
    example(fmt::format("{} channels of {} bits", one.first.channels, sample_bits(one.first.type)),
            [&] {
              const Data data = make_noise(one.first, 1200);
              check_folds(data, FoldGeometry(data.source.shape(), {11, 1030}, 2, one.second, 0.0),
                          kSpecs);
            });
  }
}

TEST_CASE("steps of the full length are folded") {
  if (!backend_or_skip()) {
    return;
  }
  for (const SampleType type : {SampleType::u8, SampleType::f32}) {
    const Data data = make_noise({2, type, true, false}, 270'000);
    const FoldGeometry geometry(data.source.shape(), {0, 269'001}, 4, 2, 0.0);
    REQUIRE(geometry.step_samples() == FoldGeometry::kLongestStep);
    check_folds(data, geometry, {{{31.7, 1e-4, -1e-6}, 0.0, 900.0, 32}});
  }
}

TEST_CASE("a fold does not depend on threads, the budget or the other folds") {
  if (!backend_or_skip()) {
    return;
  }
  Random random(1);
  RawShape shape = shape_of({4, SampleType::f32, true, false}, 100'003);
  shape.gaps = {{5000, 5100}};
  const Data data = make_data(shape, [&](int, Index) { return 10.0 + random.normal(); });
  const CleaningPlan cleaning(shape, {.clip_sigma = 3.0});
  const FoldSource source{data.source, &cleaning};
  const FoldGeometry geometry(shape, {0, shape.spectra}, 6, 4, 0.0);
  std::vector<FoldSpec> specs;
  specs.reserve(17);
  for (int i = 0; i < 17; ++i) {
    specs.push_back({{1.0 + 3.1 * i}, 0.0, 20.0 * i, 8 + i});
  }
  const std::vector<FoldCube> all = fold_all(source, geometry, specs, 3);
  CHECK(fold_all(source, geometry, std::span(specs).subspan(5, 1), 1)[0].profiles ==
        all[5].profiles);

  Monitor monitor;
  const auto folds_in = [&](Index budget) {
    return schedule_folds({backend(), monitor, 2, budget}, source, geometry, specs).batch.folds();
  };
  Index budget = kMebibyte;
  while (folds_in(budget) == 17) {
    budget -= 1024;
  }
  const std::vector<FoldCube> tight = fold_all(source, geometry, specs, 2, budget);
  for (std::size_t i = 0; i < specs.size(); ++i) {
    CHECK(tight[i].profiles == all[i].profiles);
  }
  CHECK_THROWS_AS(folds_in(1024), DeviceError);
}

using Profiles = std::vector<std::vector<reference::Series>>;

Profiles nested(const FoldCube& fold) {
  Profiles profiles(fold.subints);
  for (Index cell = 0; cell < std::ssize(fold.moments); ++cell) {
    reference::Series& profile = profiles[cell / fold.subbands].emplace_back();
    for (const double value : fold.profile(cell)) {
      profile.push_back(value - fold.bin_mean(cell));
    }
  }
  return profiles;
}

void check_scan(int subints, int subbands, int bins) {
  Random random(bins);
  FoldCube fold{{{1.0}, 0.0, 0.0, bins}, subints, subbands, {}, {}};
  fold.moments.resize(Index{subints} * subbands);
  std::vector<float> profiles(Index{subints} * subbands * bins);
  std::ranges::generate(profiles, [&] { return static_cast<float>(random.normal()); });
  fold.profiles.assign(profiles.begin(), profiles.end());
  constexpr Index kDms = 3;
  std::vector<int> lags(kDms * subbands);
  std::ranges::generate(lags, [&] { return static_cast<int>(random.integer(0, bins - 1)); });
  const auto step = [&] { return static_cast<int>(random.integer(-2 * Index{bins}, bins)); };
  std::vector<FoldTrial> trials(37);
  std::ranges::generate(trials, [&] { return FoldTrial{step(), step(), step()}; });

  const std::vector<SubintDrift> drifts = subint_drifts(fold, {.period_step = 2, .pdot_step = 4});
  std::vector<float> powers(kDms * trials.size(), NAN);
  const auto worker = backend().make_worker(2);
  worker->make<FoldGridSearch>()->run({profiles, subbands, bins, drifts, lags, trials}, powers);
  const Profiles cube = nested(fold);
  for (std::size_t i = 0; i < powers.size(); ++i) {
    const FoldTrial& trial = trials[i % trials.size()];
    const auto own = lags.begin() + static_cast<Index>(i / trials.size()) * subbands;
    const double expected = reference::shifted_power(cube, {own, own + subbands}, 2.0 * trial.freq,
                                                     4.0 * trial.fdot, 4.0 * trial.fddot);
    CHECK(std::abs(powers[i] - expected) <= 1e-5 * (expected + subints * subbands * bins));
  }
}

TEST_CASE("a scan's powers are the reference's" * doctest::test_suite("sanitize")) {
  if (!backend_or_skip()) {
    return;
  }
  for (const auto& shape : {std::array{1, 1, 2}, {16, 3, 64}, {35, 2, 100}, {6, 5, 17}}) {
    example(fmt::format("{} bins", shape[2]), [&] { check_scan(shape[0], shape[1], shape[2]); });
  }
}

TEST_CASE("folds and scans are right with each of the host's instruction sets") {
  if (!backend_or_skip() || !backend().info().is_host) {
    return;
  }
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    example(hwy::TargetName(target), [] {
      for (const SampleType type : {SampleType::i8, SampleType::f32}) {
        const Data data = make_noise({3, type, true, false}, 35'200);
        check_folds(data, FoldGeometry(data.source.shape(), {0, 35'000}, 1, 2, 0.0),
                    {{{11.3}, 0.0, 90.0, 16}});
      }
      check_scan(7, 2, 70);
    });
  }
  hwy::SetSupportedTargetsForTest(0);
}

/// Noise of unit variance in each channel, and a Gaussian pulse.
Data make_pulsar(const RawShape& shape, const Spin& spin, double dm, double height, int seed) {
  Random random(seed);
  return make_data(shape, [&](int channel, Index t) {
    const double time_s = (static_cast<double>(t) + 0.5) * kSampleTime_s -
                          dm / 0.000241 / std::pow(shape.freq_mhz[channel], 2);
    const double phase = std::remainder(spin.turns(time_s), 1.0);
    return random.normal() + height * std::exp(-0.5 * std::pow(phase / 0.05, 2));
  });
}

double strongest_of_grid(const FoldGeometry& geometry, const FoldCube& fold, const FoldGrid& grid) {
  const Profiles profiles = nested(fold);
  double best = 0.0;
  for (const double dm : grid.dms) {
    const std::vector<int> lags = subband_shifts(geometry, fold.spec, dm);
    for (int fdot = -grid.reach; fdot <= grid.reach; ++fdot) {
      for (int freq = -grid.reach; freq <= grid.reach; ++freq) {
        best =
            std::max(best, reference::shifted_power(profiles, lags, 2.0 * freq, 4.0 * fdot, 0.0));
      }
    }
  }
  return best;
}

TEST_CASE("the search finds the best of its whole grid, from far off in period and in DM") {
  if (!backend_or_skip()) {
    return;
  }
  const RawShape shape = shape_of({4, SampleType::f32, false, false}, 4100);
  const Spin truth{50.3, 0.12};
  const Data data = make_pulsar(shape, truth, 100.0, 0.5, 3);
  const FoldGeometry geometry(shape, {0, 4000}, 16, 1, 0.0);
  const FoldSpec spec{{50.0}, 0.0, 80.0, 12};
  const FoldCube fold = fold_all({data.source}, geometry, {&spec, 1})[0];
  const FoldGrid grid(geometry, spec, {.period_reach = 1, .dm_reach = 2});
  const auto worker = backend().make_worker(1);
  const FoldSearch search = search_fold(*worker->make<FoldGridSearch>(), geometry, fold, grid);
  const FoldSummary summary = summarise_fold(geometry, fold, grid, search);

  const double chi = strongest_of_grid(geometry, fold, grid) / (11 * summary.bin_variance);
  CHECK(summary.reduced_chi * summary.independence == doctest::Approx(chi).epsilon(1e-6));
  CHECK(std::ranges::max(search.chi_plane) == doctest::Approx(chi).epsilon(1e-4));
  CHECK(std::ranges::max(search.chi_by_dm) == doctest::Approx(chi).epsilon(1e-4));
  CHECK(std::abs(grid.spin_of(search.trial).at(2.0).freq_hz - truth.at(2.0).freq_hz) < 0.06);
  CHECK(std::abs(search.dm - 100.0) < 2.0 * (grid.dms[1] - grid.dms[0]));
}

TEST_CASE("a refined DM is not biased by acceleration, nor by folding at the wrong period") {
  if (!backend_or_skip()) {
    return;
  }
  const RawShape shape = shape_of({12, SampleType::f32, false, false}, 4100);
  const FoldGeometry geometry(shape, {0, 4000}, 32, 2, 0.0);
  const Spin accelerated{10.0, 0.25};
  for (const auto& [truth, folded] : {std::pair{accelerated, accelerated}, {{10.4}, {10.0}}}) {
    const Data data = make_pulsar(shape, truth, 100.0, 2.0, 1);
    const FoldSpec spec{folded, 0.0, 100.0, 32};
    const FoldCube fold = fold_all({data.source}, geometry, {&spec, 1})[0];
    const FoldGrid grid(geometry, spec, {.period_reach = 1, .dm_reach = 1});
    const auto worker = backend().make_worker(1);
    const FoldSearch search = search_fold(*worker->make<FoldGridSearch>(), geometry, fold, grid);
    const DmEstimate found = summarise_fold(geometry, fold, grid, search).refined_dm;
    CHECK(found.error < 0.5);
    CHECK(std::abs(found.dm - 100.0) < 3.0 * found.error);
  }
}

TEST_CASE("a refined DM scatters as its error says, when the sweep is under a bin") {
  if (!backend_or_skip()) {
    return;
  }
  constexpr int kRuns = 40;
  const RawShape shape = shape_of({12, SampleType::f32, false, false}, 2100);
  const FoldGeometry geometry(shape, {0, 2000}, 1, 2, 0.0);
  const FoldSpec spec{{2.0}, 0.0, 0.0, 24};
  double sum = 0.0;
  double squares = 0.0;
  for (int seed = 0; seed < kRuns; ++seed) {
    const Data data = make_pulsar(shape, spec.spin, 15.0, 1.0, seed);
    const FoldCube fold = fold_all({data.source}, geometry, {&spec, 1}, 1)[0];
    std::vector<double> variances(geometry.subbands, 2.0 * 2000 / spec.bins);
    const DmEstimate found = refine_dm(geometry, spec, fold.profiles, variances, 0.0);
    CHECK(found.error < 5.0);
    sum += (found.dm - 15.0) / found.error;
    squares += std::pow((found.dm - 15.0) / found.error, 2);
  }
  CHECK(std::abs(sum) < 3.0 * std::sqrt(kRuns));
  CHECK(std::sqrt(squares / kRuns) > 0.65);
  CHECK(std::sqrt(squares / kRuns) < 1.3);
}

}  // namespace
}  // namespace stretto::test
