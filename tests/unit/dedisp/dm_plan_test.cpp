#include "stretto/dedisp/dm_plan.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "stretto/base/error.hpp"
#include "stretto/formats/dedisp/dm_plan_files.hpp"
#include "support/messages.hpp"
#include "support/random.hpp"

namespace stretto::test {
namespace {

DmPlanSettings random_settings(Random& random) {
  DmPlanSettings settings;
  const double centre_mhz = random.uniform(100.0, 5000.0);
  settings.sampling = {centre_mhz, centre_mhz * random.uniform(0.02, 0.8),
                       1 << random.integer(6, 13), random.uniform(1e-5, 1e-3)};
  settings.low_dm = random.coin() ? 0.0 : random.uniform(0.0, 300.0);
  settings.high_dm = settings.low_dm + random.uniform(0.001, 3000.0);
  settings.coherent_dm = random.coin() ? 0.0 : random.uniform(0.0, 500.0);
  settings.resolution_s = random.coin() ? 0.0 : random.uniform(0.0, 0.01);
  settings.block_spectra = random.integer(1, 5000);
  settings.subbands = random.coin() ? 0 : static_cast<int>(random.integer(1, 64));
  settings.processors = random.coin() ? 1 : static_cast<int>(random.integer(2, 9));
  return settings;
}

/// The delay across a band about 1400 MHz, from the constant as textbooks give it.
double sweep_s(double dm, double width_mhz) {
  return 4149.378 * dm * (std::pow(1400 - width_mhz / 2, -2) - std::pow(1400 + width_mhz / 2, -2));
}

std::string plan_text(const std::string& rows) {
  return R"({"format": "stretto-dm-plan", "version": 1, "data": {"centre_mhz": 1400,
      "bandwidth_mhz": 300, "channels": 1024, "sample_time_s": 64e-6}, "rows": [)" +
         rows + "]}";
}

std::string row_text(const std::string& low, const std::string& step, int trials, int downsample) {
  return R"({"low_dm": )" + low + R"(, "dm_step": )" + step + R"(, "trials": )" +
         std::to_string(trials) + R"(, "downsample": )" + std::to_string(downsample) + "}";
}

std::string refusal_of(const std::string& text) {
  return message_of<InputError>([&] { parse_dm_plan(text, "p.json"); });
}

TEST_CASE("DM plan: downsamplings are divisors of the block, 1.5 times apart or more") {
  CHECK(downsampling_factors(1) == std::vector{1});
  CHECK(downsampling_factors(1021) == std::vector{1});
  CHECK(downsampling_factors(1024) == std::vector{1, 2, 4, 8, 16, 32, 64, 128, 256});
  CHECK(downsampling_factors(2400) == std::vector{1, 2, 3, 5, 8, 12, 24, 48, 96, 150, 240});
}

TEST_CASE("DM plan: each term of the smearing follows from the dispersion law") {
  DmPlanSettings settings;
  settings.subbands = 32;
  settings.coherent_dm = 100.0;
  const DmPlan plan = plan_dms(settings);
  const PlannedRange& row = plan.ranges.at(1);
  const Smearing smearing = plan.smearing(row, 40.0);
  const std::vector<std::pair<double, double>> terms = {
      {smearing.sampling_s, 64e-6},
      {smearing.downsampled_s, 128e-6},
      {smearing.step_s, sweep_s(row.dm_step / 2, 300.0)},
      {smearing.subband_s, sweep_s(row.subband_dm_step / 2, 300.0 / 32)},
      {smearing.channel_s, sweep_s(60.0, 300.0 / 1024)}};
  double squares = 0.0;
  for (const auto& [found, expected] : terms) {
    CHECK(found / expected == doctest::Approx(1.0).epsilon(1e-6));
    squares += expected * expected;
  }
  CHECK(smearing.total_s() / std::sqrt(squares) == doctest::Approx(1.0).epsilon(1e-6));
}

TEST_CASE("DM plan: rows adjoin, cover the range, and come in whole calls") {
  Random random(5);
  for (int repeat = 0; repeat < 2000; ++repeat) {
    CAPTURE(repeat);
    const DmPlanSettings settings = random_settings(random);
    double dm = settings.low_dm;
    int downsample = 0;
    double work = 0.0;
    for (const PlannedRange& row : plan_dms(settings).ranges) {
      CHECK(row.low_dm == dm);
      CHECK(row.low_dm < settings.high_dm);
      CHECK(row.trials > 0);
      CHECK(row.downsample > downsample);
      CHECK(settings.block_spectra % row.downsample == 0);
      CHECK((row.trials_per_call > 0) == (settings.subbands > 0));
      CHECK(row.trials % (settings.processors * std::max<Index>(1, row.trials_per_call)) == 0);
      dm = row.end_dm();
      downsample = row.downsample;
      work += row.work_fraction;
    }
    CHECK(dm > settings.high_dm - 1e-6);
    CHECK(work == doctest::Approx(1.0));
  }
}

TEST_CASE("DM plan: no DM is smeared twice as much as it has to be") {
  DmPlanSettings settings;
  settings.high_dm = 10000.0;
  settings.subbands = 32;
  const DmPlan plan = plan_dms(settings);
  for (const PlannedRange& row : plan.ranges) {
    for (const double dm : row.dms()) {
      CHECK(plan.smearing(row, dm).total_s() < 2.0 * plan.least_smearing(dm).total_s());
    }
  }
}

TEST_CASE("DM plan: the first samples are shorter than the resolution asked for") {
  DmPlanSettings settings;
  settings.block_spectra = 2400;
  settings.resolution_s = 0.32 / 1000.0;
  CHECK(plan_dms(settings).ranges.front().downsample == 3);
  settings.resolution_s = 0.321 / 1000.0;
  CHECK(plan_dms(settings).ranges.front().downsample == 5);
}

TEST_CASE("DM plan: the last downsampling is kept when there are no more") {
  DmPlanSettings settings;
  settings.block_spectra = 2;
  const DmPlan plan = plan_dms(settings);
  REQUIRE(plan.ranges.size() == 2);
  CHECK(plan.ranges.back().downsample == 2);
  CHECK(plan.ranges.back().end_dm() == doctest::Approx(1000.1));

  settings.resolution_s = 1.0;
  CHECK(plan_dms(settings).ranges.front().downsample == 2);
}

TEST_CASE("DM plan: impossible settings are refused") {
  const auto refusal = [](auto change) {
    DmPlanSettings settings;
    change(settings);
    return message_of<UsageError>([&] { plan_dms(settings); });
  };
  constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
  CHECK_HAS(refusal([](auto& s) { s.low_dm = 1000.0; }), "is not above the low DM");
  CHECK_HAS(refusal([](auto& s) { s.high_dm = kNan; }), "DMs must be");
  CHECK_HAS(refusal([](auto& s) { s.sampling.bandwidth_mhz = 2800.0; }), "down to 0 MHz");
  CHECK_HAS(refusal([](auto& s) { s.sampling.bandwidth_mhz = 1e-20; }), "too narrow");
  CHECK_HAS(refusal([](auto& s) { s.sampling.sample_time_s = 0.0; }), "must be positive");
  CHECK_HAS(refusal([](auto& s) { s.subbands = 2048; }), "cannot make 2048 sub-bands");
  CHECK_HAS(refusal([](auto& s) { s.block_spectra = 0; }), "must be positive");
}

TEST_CASE("DM plan file: it gives back the same trials, as the decimals that are meant") {
  const DmPlan plan = plan_dms({});
  const SavedDmPlan saved = parse_dm_plan(format_dm_plan(plan, {}), "p.json");
  CHECK(saved.sampling == plan.settings.sampling);
  REQUIRE(saved.ranges.size() == plan.ranges.size());
  for (std::size_t row = 0; row < saved.ranges.size(); ++row) {
    CHECK(saved.ranges[row].dms() == plan.ranges[row].dms());
    CHECK(saved.ranges[row].downsample == plan.ranges[row].downsample);
  }
  CHECK(saved.ranges[0].dm(3) == 0.3);
  CHECK(saved.ranges[1].dm(0) == 229.7);
}

TEST_CASE("DM plan file: one that cannot be run is neither read nor written") {
  const std::string first = row_text("0", "0.5", 10, 1);
  CHECK(refusal_of(plan_text(first + "," + row_text("20", "1", 5, 2))) == "nothing was thrown");
  CHECK_HAS(refusal_of(plan_text("")), "p.json: the plan has no rows");
  CHECK_HAS(refusal_of(plan_text(first + "," + row_text("4.5", "1", 5, 2))),
            "row 2 starts at DM 4.5, but the row before it reaches 4.5");
  CHECK_HAS(refusal_of(plan_text(first + "," + row_text("5", "0.01", 1000000, 2))), "past 1000000");
  CHECK_HAS(refusal_of(plan_text(row_text("-1", "1", 5, 1))), "row 1 has DMs outside");
  CHECK_HAS(refusal_of(plan_text(row_text("0", "1e300", 5, 1))), "row 1 has DMs outside");
  CHECK_HAS(refusal_of(plan_text(row_text("0", "1e-12", 5, 1))), "row 1 has a step under");
  CHECK_HAS(refusal_of(plan_text(row_text("0", "1", 0, 1))), "\"trials\"");
  CHECK_HAS(refusal_of(plan_text(row_text("0", "1", 5, 0))), "\"downsample\"");
  CHECK_HAS(refusal_of(R"({"format": "stretto-dm-plan", "version": 2})"), "is version 2");
  CHECK_HAS(refusal_of("  Low DM    High DM"), "not valid JSON");
  CHECK_HAS(refusal_of(std::string(100000, '[')), "nested deeper than the limit");
  CHECK_HAS(refusal_of("[1e999]"), "too large");

  DmPlanSettings settings;
  settings.block_spectra = 1;
  settings.high_dm = 2e5;
  CHECK_HAS(message_of<UsageError>([&] { format_dm_plan(plan_dms(settings), {}); }),
            "2000000 trials");
}

TEST_CASE("DM plan: data are alike if every figure agrees within 1%") {
  const Sampling usual;
  CHECK(is_alike(usual, {1400.15, 299.7, 1024, 64.2e-6}));
  CHECK_FALSE(is_alike(usual, {1420.0, 300.0, 1024, 64e-6}));
  CHECK_FALSE(is_alike(usual, {1400.0, 290.0, 1024, 64e-6}));
  CHECK_FALSE(is_alike(usual, {1400.0, 300.0, 1000, 64e-6}));
  CHECK_FALSE(is_alike(usual, {1400.0, 300.0, 1024, 65e-6}));
}

}  // namespace
}  // namespace stretto::test
