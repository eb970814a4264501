#include "stretto/timing/barycentre.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>

#include "stretto/dedisp/dedispersion_plan.hpp"
#include "stretto/formats/timing/sites.hpp"
#include "stretto/simulate/simulation.hpp"
#include "stretto/timing/sample_map.hpp"
#include "support/files.hpp"
#include "support/messages.hpp"
#include "support/random.hpp"

namespace stretto::test {
namespace {

using Runs = std::vector<SampleRun>;

struct Pointing {
  const char* what;
  const char* site;
  Mjd start;
  double ra_deg;
  double dec_deg;
  std::array<double, 3> delays_s;  ///< After 0, 1 and 25 hours.
};

// From astropy 8.0.3 with its built-in ephemeris: for t a Time at the site, t.tdb + r.n / c +
// (2 GM / c^3) ln(|s| + s.n), less the start and the time elapsed. n is the source's direction, r
// is get_body_barycentric("earth") plus the site's get_gcrs_posvel(), and s is r from the Sun, in
// AU. Time.light_travel_time() differs from r.n / c by up to 2 us, except at the geocentre.
constexpr auto kPointings = std::to_array<Pointing>({
    {"the Crab",
     "Parkes",
     {58543, 0.25},
     83.632916667,
     22.014444444,
     {192.4522460, 192.1060020, 183.7114686}},
    {"the Crab, near the Sun",
     "Parkes",
     {58649, 0.1},
     83.632916667,
     22.014444444,
     {-433.8140182, -433.8204883, -433.8819694}},
    {"in 1995",
     "Effelsberg",
     {50000, 0.75},
     294.910666667,
     21.583083333,
     {153.3840842, 153.1265752, 146.9434102}},
    {"far south",
     "Geocentre",
     {55000, 0.5},
     69.31625,
     -47.2525,
     {-86.5613166, -86.4824458, -84.5670530}},
    {"over a leap second",
     "GBT",
     {57753, 0.0},
     180.0,
     20.0,
     {208.8140768, 209.1448885, 217.0155573}},
});

BarycentricTrack track_from(Mjd start, double duration_s) {
  Observation observation;
  observation.start = start;
  return track_barycentre(observation, {}, duration_s);
}

/// Builds the map for a sample time of 1 s.
SampleMap map_of(Index samples, double step, std::vector<double> drift) {
  return {samples, 1.0, {{}, step, std::move(drift), 0.0}};
}

Runs all_runs(const SampleMap& map) {
  return map.runs({0, map.output_samples()});
}

TEST_CASE("barycentric times agree with astropy's") {
  for (const Pointing& pointing : kPointings) {
    INFO(std::string(pointing.what));
    Observation observation;
    observation.start = pointing.start;
    observation.ra_deg = pointing.ra_deg;
    observation.dec_deg = pointing.dec_deg;
    const BarycentricTrack track = track_barycentre(
        observation, SiteList().find(pointing.site).value_or(SitePosition_m{NAN}), 90000.0);
    const auto delay_s = [&](double time_s) {
      return track.start.seconds_since(pointing.start) +
             track.drift_s.at(std::lround(time_s / track.step_s));
    };
    CHECK(std::abs(delay_s(0.0) - pointing.delays_s[0]) < 1e-6);
    CHECK(std::abs(delay_s(3600.0) - pointing.delays_s[1]) < 1e-6);
    CHECK(std::abs(delay_s(90000.0) - pointing.delays_s[2]) < 1e-6);
  }
}

TEST_CASE("a day that ends in a leap second has seconds as long as any other") {
  const double hours_s =
      track_from({57753, 0.75}, 1.0).start.seconds_since(track_from({57753, 0.0}, 1.0).start);
  CHECK(std::abs(hours_s - 64800.0 - track_from({57753, 0.0}, 64800.0).drift_s.at(3240)) < 1e-8);
}

TEST_CASE("times outside the ephemeris are not barycentred") {
  CHECK_THROWS_AS(track_from({0, 0.0}, 1.0), InputError);
  CHECK_THROWS_AS(track_from({88068, 0.5}, 86400.0), InputError);
  CHECK_THROWS_AS(track_from({59000, 0.0}, 1e12), InputError);
  CHECK(leap_seconds_are_known({59000, 0.0}));
  CHECK_FALSE(leap_seconds_are_known({88000, 0.0}));
}

TEST_CASE("a rising drift repeats samples, and a falling one drops them") {
  CHECK(all_runs(SampleMap(100)) == Runs{{{0, 100}, 0}});
  CHECK(all_runs(map_of(100, 100.0, {0.0, 2.0})) ==
        Runs{{{0, 25}, 0}, {{25, 76}, 24}, {{76, 102}, 74}});
  CHECK(all_runs(map_of(100, 100.0, {0.0, -2.0})) ==
        Runs{{{0, 25}, 0}, {{25, 74}, 26}, {{74, 98}, 76}});
  const SampleMap there_and_back = map_of(200, 100.0, {0.0, 1.0, 0.0});
  CHECK(all_runs(there_and_back) == Runs{{{0, 50}, 0}, {{50, 151}, 49}, {{151, 200}, 151}});
  CHECK(there_and_back.runs({49, 52}) == Runs{{{49, 50}, 49}, {{50, 52}, 49}});
  CHECK(there_and_back.output_of({49, 50}) == Range{49, 51});
  CHECK(there_and_back.output_of({150, 151}).empty());
  // A drop that is undone at once, and a drop of the last sample.
  CHECK(all_runs(map_of(200, 100.0, {0.0, -0.501, 0.0})) == Runs{{{0, 200}, 0}});
  CHECK(all_runs(map_of(51, 100.0, {0.0, -1.0})) == Runs{{{0, 50}, 0}});
}

TEST_CASE("any drift leaves every sample near its time") {
  constexpr Index kSamples = 2000;
  constexpr double kStep = 20.0;
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    INFO("seed ", seed);
    Random random(seed);
    std::vector<double> drift = {0.0};
    while (static_cast<double>(drift.size() - 1) * kStep <= kSamples) {
      drift.push_back(drift.back() + random.uniform(-1.0, 1.0));
    }
    const SampleMap map = map_of(kSamples, kStep, drift);
    double worst = 0.0;
    bool is_consistent = true;
    for (Index output = 0; output < map.output_samples(); ++output) {
      const Index input = map.input_of(output);
      const double steps = static_cast<double>(input) / kStep;
      const auto point = static_cast<std::size_t>(steps);
      const double moved =
          std::lerp(drift.at(point), drift.at(point + 1), steps - std::floor(steps));
      worst = std::max(worst, std::abs(static_cast<double>(output - input) - moved));
      is_consistent &= input < kSamples && map.output_of({input, input + 1}).contains(output);
    }
    CHECK(is_consistent);
    // The drift keeps changing between a half-sample crossing and the next sample.
    CHECK(worst <= 0.5 + 1.5 / kStep);
  }
}

TEST_CASE("a barycentred plan moves its breaks, and keeps its length") {
  RawShape raw = make_raw_shape({4, SampleType::u8}, 1250.0, 300.0, 1.0, 1000);
  raw.gaps = {{250, 251}, {400, 500}};
  const auto plan_with = [&](double drift_s) {
    return DedispersionPlan(
        raw, {.dms = {0.0}, .barycentre = BarycentricTrack{{}, 1000.0, {0.0, drift_s}, 0.0}});
  };
  const DedispersionPlan shorter = plan_with(-2.0);
  CHECK(shorter.output_samples() == 1000);
  CHECK(shorter.data_samples() == 998);
  CHECK(shorter.recorded() == std::vector<Range>{{0, 399}, {499, 998}});
  const DedispersionPlan longer = plan_with(2.0);
  CHECK(longer.output_samples() == 1000);
  CHECK(longer.data_samples() == 1000);
  CHECK(longer.recorded() == std::vector<Range>{{0, 251}, {252, 401}, {501, 1000}});
}

TEST_CASE("a file of sites adds to the built-in ones, and overrides them") {
  const ScratchFolder folder;
  write_file(folder / "sites",
             "# Ours\r\n\r\n6378137 0 0  New Dish ,ND # moved\r\n0 -6378137 0\tgbt");
  SiteList sites;
  CHECK(sites.find("kat-7") == SitePosition_m{5109943.105, 2003650.7359, -3239908.3195});
  CHECK(sites.find("GB 140ft").has_value());
  CHECK_FALSE(sites.find("ND").has_value());
  sites.add_file(folder / "sites");
  CHECK(sites.find("new dish") == SitePosition_m{6378137.0, 0.0, 0.0});
  CHECK(sites.find("ND") == sites.find("New Dish"));
  CHECK(sites.find("GBT") == SitePosition_m{0.0, -6378137.0, 0.0});
  CHECK(sites.find("Parkes").has_value());
}

TEST_CASE("a bad file of sites is refused at its line") {
  const ScratchFolder folder;
  const auto refusal = [&](const std::string& text) {
    write_file(folder / "sites", text);
    return message_of<InputError>([&] { SiteList().add_file(folder / "sites"); });
  };
  CHECK_HAS(refusal("\n6378137 0 0"), "sites: line 2: a site is X, Y and Z");
  CHECK_HAS(refusal("Dish 6378137 0 0"), "'Dish' is not a number");
  CHECK_HAS(refusal("6378.137 0 0 Dish"), "not on the ground");
  CHECK_HAS(refusal("6378137 0 0 Dish,"), "a name is empty");
  CHECK_HAS(refusal("6378137 0 0 Dish\n0 0 0 dish"), "line 2: 'dish' is listed twice");
  CHECK_HAS(refusal("version 2"), "only 1 is known");
}

}  // namespace
}  // namespace stretto::test
