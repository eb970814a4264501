#include "stretto/dedisp/dedispersion_plan.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <set>

#include "reference/dedisp/dedispersion.hpp"
#include "stretto/dedisp/delay_patterns.hpp"
#include "stretto/raw/filled_source.hpp"
#include "stretto/simulate/simulation.hpp"
#include "support/memory_source.hpp"
#include "support/random.hpp"

namespace stretto::test {
namespace {

RawShape survey(int channels, Index spectra) {
  return make_raw_shape({channels, SampleType::u8}, 1250.0, 300.0, 64e-6, spectra);
}

std::vector<double> dm_grid(Index count, double step) {
  std::vector<double> dms;
  dms.reserve(count);
  for (Index trial = 0; trial < count; ++trial) {
    dms.push_back(static_cast<double>(trial) * step);
  }
  return dms;
}

/// Describes the first error in one group's delay patterns, or returns an empty string.
std::string group_fault(const DedispersionPlan& plan, const DelayPatterns& table, int group) {
  const int size = table.group_channels;
  std::set<std::vector<std::int32_t>> distinct;
  std::set<int> used;
  for (Index row = 0; row < table.trials.size(); ++row) {
    const auto [number, shift] = table.use(group, row);
    const DelayPatterns::Pattern& pattern = table.patterns.at(number);
    if (pattern.group != group || shift < pattern.min_shift || shift > pattern.max_shift) {
      return "a use does not fit its pattern";
    }
    if (used.insert(number).second && number + 1 != table.first_pattern[group] + std::ssize(used)) {
      return "patterns are not in order of first use";
    }
    const std::vector offsets(table.offsets.begin() + number * size,
                              table.offsets.begin() + (number + 1) * size);
    distinct.insert(offsets);
    for (int j = 0; j < size; ++j) {
      const int channel = group * size + j;
      const int delay =
          channel < plan.layout().channels ? plan.delay(table.trials.begin + row, channel) : shift;
      if (offsets[j] < 0 || shift + offsets[j] != delay || delay > table.sweep) {
        return "a shift and an offset do not make the channel's delay";
      }
    }
  }
  const Index listed = table.first_pattern[group + 1] - table.first_pattern[group];
  return std::ssize(distinct) == listed ? "" : "a pattern is repeated or unused";
}

TEST_CASE("good_length") {
  CHECK(good_length(187520) == 192000);
  CHECK(good_length(5523) == 5600);
  CHECK(good_length(Index{1} << 23) == Index{1} << 23);
  Random random(1);
  for (int i = 0; i < 400; ++i) {
    const auto samples = static_cast<Index>(std::pow(2.0, random.uniform(0.0, 42.0)));
    const Index good = reference::good_length(samples);
    CHECK(good_length(samples) == good);
    CHECK(good_length(good) == good);
    CHECK(good_length(good + 1) == reference::good_length(good + 1));
  }
}

TEST_CASE("a plan's delays are the reference's, in every channel of a survey") {
  const RawShape raw = survey(4096, 1 << 20);
  for (const int downsample : {1, 3}) {
    const DedispersionPlan plan(raw, {dm_grid(450, 1.0037), downsample});
    Index misplaced = 0;
    for (Index trial = 0; trial < plan.trials(); ++trial) {
      for (int channel = 0; channel < 4096; ++channel) {
        misplaced +=
            static_cast<Index>(plan.delay(trial, channel) !=
                               reference::delay_samples(plan.dms()[trial], raw.freq_mhz[channel],
                                                        raw.freq_mhz.back(), 64e-6 * downsample));
      }
    }
    CHECK(misplaced == 0);
    CHECK(plan.sample_time_s() == 64e-6 * downsample);
  }
}

TEST_CASE("a plan's sweep is that of its highest DM, wherever it stands") {
  const DedispersionPlan plan(survey(16, 10000), {{5.0, 90.0, 0.0, 40.0}});
  CHECK(plan.sweep({0, 4}) == plan.delay(1, 0));
  CHECK(plan.sweep({2, 4}) == plan.delay(3, 0));
  CHECK(plan.sweep({2, 3}) == 0);
}

TEST_CASE("a plan keeps every sample, pads or cuts to length, and knows what was recorded") {
  RawShape raw = survey(16, 11047);
  raw.gaps = {{101, 203}, {5000, 5001}};
  const DedispersionPlan padded(raw, {{1.0}, 2});
  CHECK(padded.data_samples() == 5523);
  CHECK(padded.output_samples() == 5600);
  CHECK(padded.recorded() == std::vector<Range>{{0, 50}, {102, 2500}, {2501, 5523}});

  const DedispersionPlan cut(raw, {{1.0}, 2, 1000});
  CHECK(cut.data_samples() == 1000);
  CHECK(cut.recorded() == std::vector<Range>{{0, 50}, {102, 1000}});

  raw.spectra = 5'000'000'001;
  const DedispersionPlan huge(raw, {{1.0}});
  CHECK(huge.data_samples() == 5'000'000'001);
  CHECK(huge.output_samples() == 5'040'000'000);
}

TEST_CASE("a dedispersion plan refuses impossible settings, and data that do not suit them") {
  const RawShape raw = survey(16, 1000);
  const std::vector<DedispersionSettings> impossible = {{{}},
                                                        {{-0.1}},
                                                        {{1.0, std::nan("")}},
                                                        {{HUGE_VAL}},
                                                        {std::vector(kMaxTrials + 1, 0.0)},
                                                        {{1.0}, 0},
                                                        {{1.0}, kMaxDownsample + 1},
                                                        {{1.0}, 1, -2},
                                                        {{1.0}, 1, 0, -1}};
  for (const DedispersionSettings& settings : impossible) {
    CHECK_THROWS_AS(DedispersionPlan(raw, settings), UsageError);
  }
  CHECK_THROWS_AS(DedispersionPlan(raw, {{0.0}, 1001}), InputError);
  CHECK_THROWS_AS(DedispersionPlan(raw, {{0.0, 100.0}}), InputError);  // It sweeps 1350 samples.
  CHECK_THROWS_AS(DedispersionPlan(raw, {{1e300}}), InputError);
  CHECK_THROWS_AS(DedispersionPlan(survey(16, Index{1} << 40), {{1e9}}), InputError);
  CHECK_NOTHROW(DedispersionPlan(raw, {{70.0}}));
}

TEST_CASE("delay patterns give each channel exactly its own delay, and each is listed once") {
  Random random(2);
  for (int trial = 0; trial < 40; ++trial) {
    const auto channels = static_cast<int>(random.integer(1, 200));
    const auto size = static_cast<int>(random.integer(1, 64));
    std::vector<double> dms =
        dm_grid(random.integer(2, 300), std::pow(10.0, random.uniform(-2, 1)));
    std::swap(dms.front(), dms[random.integer(0, std::ssize(dms) - 1)]);
    const DedispersionPlan plan(survey(channels, 1 << 20), {dms});
    const Range trials = {random.integer(0, plan.trials() / 2), plan.trials()};
    const DelayPatterns table = find_delay_patterns(plan, trials, size, 1 + trial % 3);
    REQUIRE(table.groups == (channels + size - 1) / size);
    CHECK(table.sweep == plan.sweep(trials));
    for (int group = 0; group < table.groups; ++group) {
      CHECK(group_fault(plan, table, group) == "");
    }
  }
}

TEST_CASE("grouping saves most of a survey's additions") {
  const DedispersionPlan plan(survey(4096, 1 << 20), {dm_grid(1024, 0.1)});
  const DelayPatterns table = find_delay_patterns(plan, {0, 1024}, plan.group_channels(), 2);
  const Index additions = std::ssize(table.offsets) + std::ssize(table.uses);
  CHECK(additions < 4096 * 1024 / 4);
}

TEST_CASE("a filler's sum over channels is that of the data before it, however it is rounded") {
  constexpr int kChannels = 1000;
  Random random(3);
  RawShape raw = make_raw_shape({kChannels, SampleType::u8}, 1250.0, 300.0, 64e-6, 3100);
  raw.gaps = {{3000, 3050}};
  std::vector<std::byte> bytes(raw.spectra * kChannels, std::byte{200});
  // Each of the last 2400 spectra before the gap has a mean near 0.3, which rounds to 0.
  const std::span measured = std::span(bytes).subspan(600 * kChannels, 2400 * kChannels);
  std::ranges::generate(measured, [&] { return static_cast<std::byte>(random.uniform() < 0.3); });
  const double mean_sum = static_cast<double>(std::ranges::count(measured, std::byte{1})) / 2400;

  const MemorySource source(raw, bytes);
  const FilledSource filled(source);
  std::vector<std::byte> spectrum(kChannels);
  filled.read({3020, 3021}, spectrum);
  CHECK(std::abs(static_cast<double>(std::ranges::count(spectrum, std::byte{1})) - mean_sum) <=
        0.5);
  filled.read({Index{1} << 33, (Index{1} << 33) + 1}, spectrum);
  CHECK(std::ranges::count(spectrum, std::byte{200}) == kChannels);
}

}  // namespace
}  // namespace stretto::test
