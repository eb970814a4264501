// Tests how a beam's trial DMs, its candidate list and the candidates to fold are chosen.
#include "stretto/beam/beam_list.hpp"

#include <doctest/doctest.h>

#include <algorithm>

#include "stretto/accel/accel_search.hpp"
#include "stretto/beam/trial_dms.hpp"
#include "stretto/dedisp/dm_plan.hpp"
#include "stretto/simulate/simulation.hpp"
#include "support/candidates.hpp"

namespace stretto::test {
namespace {

constexpr double kDuration_s = 65.536;
constexpr double kSweep_s = 8e-4;

RawShape shape_of(double sample_time_s, Index spectra) {
  return make_raw_shape({32, SampleType::u8}, 1100.0, 400.0, sample_time_s, spectra);
}

/// A plan for DMs 0, 10, 20 and 30.
BeamPlan make_plan() {
  AccelSettings accel;
  accel.zmax = 0;
  return {{DedispersionPlan(shape_of(1e-3, 65536), {evenly_spaced_dms(0.0, 10.0, 4)})},
          {make_accel_search(accel, {}, 1)}};
}

struct Signal {
  double r;
  std::vector<double> powers;  // [trial]
};

CandidateList list_of(const std::vector<Signal>& signals) {
  std::vector<FourierSearch> searches;
  for (int trial = 0; trial < 4; ++trial) {
    FourierSearch& search =
        searches.emplace_back(FourierSearch{10.0 * trial, kDuration_s, kSweep_s, {}});
    for (const Signal& signal : signals) {
      if (signal.powers[trial] > 0.0) {
        search.candidates.push_back(make_candidate(signal.r, {signal.powers[trial]}));
      }
    }
  }
  return sifted(searches);
}

std::vector<double> kept_bins(const BeamList& list) {
  std::vector<double> bins;
  for (const Candidate& candidate : list.candidates().kept()) {
    bins.push_back(candidate.fourier().r);
  }
  return bins;
}

/// Records what it is asked to fold, and calls interference all that lies below `lowest_pulsar_r`.
struct FakeFolds {
  SourceFolder folder() {
    return {[this](SourceFolder::Candidates candidates, SourceFolder::Candidates /*settled*/) {
              std::vector<std::shared_ptr<const SourceEvidence>> results;
              readings.emplace_back();
              for (const Candidate* one : candidates) {
                const double r = readings.back().emplace_back(one->fourier().r);
                results.push_back(make_evidence(
                    *one, r < lowest_pulsar_r ? Nature::undispersed : Nature::dispersed,
                    one->scores.snr));
              }
              return results;
            },
            [](auto candidates) {
              return std::vector(candidates.size(), std::make_shared<const FoldResult>());
            }};
  }

  double lowest_pulsar_r;
  std::vector<std::vector<double>> readings = {};
};

}  // namespace

TEST_CASE("a beam's list ends where noise would reach it, and names what only just fell short") {
  const BeamPlan plan = make_plan();
  const CandidateList found = list_of({{3001, {0, 50, 60, 0}}, {7919, {0, 19, 20, 0}}});
  const ListSettings lenient{.noise_limit = 100.0};
  const BeamList both(plan, found, lenient);
  REQUIRE(kept_bins(both) == std::vector{3001.0, 7919.0});
  const double weak_noise = *both.candidates().kept()[1].get().scores.expected_noise;
  CHECK(weak_noise > 1e6 * *both.candidates().kept()[0].get().scores.expected_noise);
  CHECK_FALSE(both.describe_best_left_out());

  const ListSettings strict{.noise_limit = 0.9 * weak_noise};
  const BeamList one(plan, found, strict);
  CHECK(kept_bins(one) == std::vector{3001.0});
  CHECK(one.describe_best_left_out().value_or("").starts_with("8.275792 ms at DM 20.00"));
}

TEST_CASE("sources are examined until the first of the final list all have folds") {
  const BeamPlan plan = make_plan();
  constexpr double kHum = 3277;
  constexpr double kFirst = 7919;
  constexpr double kNearby = 9001;
  constexpr double kLast = 9973;
  const ListSettings settings{.folds = 2};
  BeamList list(plan,
                list_of({{kNearby, {60, 30, 0, 0}},
                         {kHum, {0, 90, 80, 0}},
                         {kFirst, {0, 60, 70, 0}},
                         {kLast, {0, 40, 50, 0}}}),
                settings);
  CHECK(kept_bins(list) == std::vector{kHum, kFirst, kLast});
  FakeFolds folds{5000.0};
  CHECK(list.fold_best(folds.folder()));
  CHECK(kept_bins(list) == std::vector{kFirst, kNearby, kLast});
  CHECK(folds.readings == std::vector<std::vector<double>>{{kHum, kFirst}, {kNearby, kLast}});
  for (const Candidate& candidate : list.candidates().kept()) {
    CHECK((candidate.fold != nullptr) == (candidate.fourier().r != kLast));
  }
}

TEST_CASE("a fold that fails is reported, and is not tried again") {
  const BeamPlan plan = make_plan();
  const ListSettings settings;
  BeamList list(plan, list_of({{3001, {0, 50, 60, 0}}}), settings);
  int calls = 0;
  SourceFolder folder = FakeFolds{0.0}.folder();
  folder.examine = [&](auto candidates, auto /*settled*/) {
    ++calls;
    return std::vector<std::shared_ptr<const SourceEvidence>>(candidates.size());
  };
  CHECK_FALSE(list.fold_best(folder));
  CHECK(calls == 1);
  CHECK(kept_bins(list) == std::vector{3001.0});
}

TEST_CASE("trial DMs keep the full time resolution about a coherent DM") {
  const RawShape shape = shape_of(64e-6, 1 << 20);
  const auto downsample = [&](std::optional<double> given, double in_header) {
    return choose_trial_dms({236.0, 240.0, given}, shape, in_header, 2400, {}).at(0).downsample;
  };
  CHECK(downsample({}, 0.0) > 16);
  CHECK(downsample(238.0, 0.0) == 1);
  CHECK(downsample({}, 238.0) == 1);
  CHECK(downsample(0.0, 238.0) > 16);
}

TEST_CASE("trial DMs end where the sweep takes half of the data, unless a limit is given") {
  const RawShape shape = shape_of(1e-3, 1024);
  std::string warning;
  const auto warn = [&](const std::string& text) { warning = text; };
  const double highest = choose_trial_dms({.step = 1.0}, shape, 0.0, 2400, warn).at(0).dms.back();
  CHECK(highest ==
        std::floor(0.512 / sweep_s_per_dm(shape.freq_mhz.front(), shape.freq_mhz.back())));
  CHECK(warning.starts_with("DMs end at "));
  CHECK(choose_trial_dms({.high_dm = 0.3, .step = 0.1}, shape, 0.0, 2400, {}).at(0).dms ==
        std::vector{0.0, 0.1, 0.2, 0.3});
}

}  // namespace stretto::test
