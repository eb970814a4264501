#include "stretto/candidates/sifting.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "stretto/base/error.hpp"
#include "stretto/formats/candidates/sifted_list.hpp"
#include "support/candidates.hpp"
#include "support/messages.hpp"

namespace stretto::test {
namespace {

constexpr double kDuration_s = 100.0;
constexpr double kSweep_s = 2e-4;  // For each unit of DM: 70 MHz of band at 1.5 GHz.

/// Searches of DM 0, 10, 20 and so on, with no candidates yet.
std::vector<FourierSearch> trials(int count) {
  std::vector<FourierSearch> searches;
  searches.reserve(count);
  for (int i = 0; i < count; ++i) {
    searches.push_back({10.0 * i, kDuration_s, kSweep_s, {}});
  }
  return searches;
}

/// Adds a signal of one harmonic, with one power for each trial DM. 0 means that it is not
/// detected.
void add_signal(std::vector<FourierSearch>& searches, double r, const std::vector<double>& powers) {
  for (std::size_t i = 0; i < powers.size(); ++i) {
    if (powers[i] > 0.0) {
      searches[i].candidates.push_back(make_candidate(r, {powers[i]}));
    }
  }
}

Verdict verdict_alone(const FourierCandidate& candidate, const SiftSettings& settings = {}) {
  return sifted({{50.0, kDuration_s, kSweep_s, {candidate}}}, settings).all.at(0).verdict;
}

/// The strongest hit of a signal seen across the DMs.
Candidate best_of(double r, const std::vector<double>& powers, const SiftSettings& settings = {}) {
  std::vector<FourierSearch> searches = trials(static_cast<int>(powers.size()));
  add_signal(searches, r, powers);
  const CandidateList result = sifted(searches, settings);
  return *std::ranges::max_element(result.all, {},
                                   [](const Candidate& one) { return one.scores.power; });
}

std::vector<double> kept_bins(const std::vector<FourierSearch>& searches,
                              const SiftSettings& settings = {}) {
  const CandidateList result = sifted(searches, settings);
  std::vector<double> bins;
  bins.reserve(result.ranking.size());
  for (const Candidate& candidate : result.kept()) {
    bins.push_back(candidate.fourier().r);
  }
  return bins;
}

}  // namespace

TEST_CASE("sifting tests each candidate alone") {
  CHECK(verdict_alone(make_candidate(1000, {40, 20})) == Verdict::kept);
  CHECK(verdict_alone(make_candidate(6.5, {40})) == Verdict::long_period);
  CHECK(verdict_alone(make_candidate(200001, {40})) == Verdict::short_period);
  CHECK(verdict_alone(make_candidate(1000, {9, 1})) == Verdict::low_sigma);
  CHECK(verdict_alone(make_candidate(1000, {7.9, 7, 7, 7})) == Verdict::weak_harmonics);
  CHECK(verdict_alone(make_candidate(1000, {10, 1, 1, 31})) == Verdict::rogue_harmonic);
  CHECK(verdict_alone(make_candidate(1000, {10, 1, 1, 29})) == Verdict::kept);
  CHECK(verdict_alone(make_candidate(1000, {10, 1, 99, 1})) == Verdict::kept);
  CHECK(verdict_alone(make_candidate(1000, {15, 1, 1, 1, 1, 31, 1, 1})) == Verdict::rogue_harmonic);
  CHECK(verdict_alone(make_candidate(1000, {15, 1, 1, 1, 31, 1, 1, 1})) == Verdict::kept);

  FourierCandidate coherent = make_candidate(1000, {9});
  CHECK(verdict_alone(coherent) == Verdict::low_sigma);
  coherent.coherent_power = 100.0;
  CHECK(verdict_alone(coherent) == Verdict::kept);

  SiftSettings birdies;
  birdies.birdies_hz = {{50.0, 0.1}};
  birdies.birdies_ms = {{100.0, 0.5}};
  CHECK(verdict_alone(make_candidate(5009, {40}), birdies) == Verdict::known_birdie);
  CHECK(verdict_alone(make_candidate(5011, {40}), birdies) == Verdict::kept);
  CHECK(verdict_alone(make_candidate(1004, {40}), birdies) == Verdict::known_birdie);
}

TEST_CASE("a group of duplicates follows its strongest member upwards") {
  std::vector<FourierSearch> searches = trials(5);
  add_signal(searches, 1000.0, {0, 30});
  add_signal(searches, 1001.0, {0, 0, 50});
  add_signal(searches, 1002.0, {0, 0, 0, 40});
  add_signal(searches, 1003.0, {0, 0, 0, 0, 45});
  const CandidateList result = sifted(searches, {});
  REQUIRE(result.ranking == std::vector<Index>{1});
  CHECK(std::ranges::equal(result.all[1].hits, std::vector{10.0, 20.0, 30.0}, {}, &Hit::dm));
  CHECK(result.all[2].verdict == Verdict::duplicate);
  CHECK(result.all[2].stronger == result.all[1].id);
  CHECK(result.all[3].verdict == Verdict::few_dms);
}

TEST_CASE("series of different lengths are matched by frequency") {
  std::vector<FourierSearch> searches = trials(3);
  searches[2].duration_s = 0.9 * kDuration_s;
  add_signal(searches, 10000.0, {0, 50});
  add_signal(searches, 9000.5, {0, 0, 40});
  CHECK(kept_bins(searches) == std::vector{10000.0});
}

TEST_CASE("the DM tests count trials that found nothing") {
  CHECK(best_of(6000, {0, 50, 40, 0}).verdict == Verdict::kept);
  CHECK(best_of(6000, {0, 50, 0, 0}).verdict == Verdict::few_dms);
  CHECK(best_of(6000, {0, 50, 0, 40}).verdict == Verdict::dm_gaps);
}

TEST_CASE("the low-DM test rejects only what the search can resolve") {
  const std::vector<double> flat = {100, 99, 98, 99, 97, 98, 96};
  CHECK(best_of(6000, {100, 96, 83, 65, 44}).verdict == Verdict::low_dm);  // Mains hum
  CHECK(best_of(6000, flat).verdict == Verdict::low_dm);
  CHECK(best_of(400, flat).verdict == Verdict::kept);
  CHECK(best_of(400, flat).dm_unresolved);
  // A slow signal that vanishes at higher DMs, although smearing cannot explain that.
  CHECK(best_of(400, {100, 99, 0, 0, 0}).verdict == Verdict::low_dm);
  // If only DM 0 was searched, as for X-rays, the low-DM test does not apply.
  CHECK(best_of(6000, {100}).verdict == Verdict::kept);

  SiftSettings strict;
  strict.is_strict = true;
  CHECK(best_of(400, flat, strict).verdict == Verdict::low_dm);
}

TEST_CASE("by PRESTO's rules, a harmonic goes only if a survivor is stronger") {
  SiftSettings strict;
  strict.is_strict = true;
  std::vector<FourierSearch> searches = trials(1);
  searches[0].dm = 50.0;
  for (const auto& [r, power] : {std::pair{1200.0, 90.0},
                                 {19201.0, 80.0},     // 16 times
                                 {20400.0, 70.0},     // 17 times
                                 {800.5, 60.0},       // 2 / 3
                                 {2401.5, 50.0},      // Twice, but too far off
                                 {38402.0, 40.0}}) {  // Twice a removed candidate
    add_signal(searches, r, {power});
  }
  CHECK(kept_bins(searches, strict) == std::vector{1200.0, 20400.0, 2401.5, 38402.0});
  CHECK(sifted(searches, strict).all[3].stronger == CandidateId{"0", 1});
  SiftSettings keep;
  keep.remove_harmonics = false;
  CHECK(kept_bins(searches, keep).size() == 6);
}

TEST_CASE("sifting many candidates accounts for each, in any order of the input") {
  std::mt19937_64 engine(2);
  std::vector<FourierSearch> searches = trials(100);
  for (FourierSearch& search : searches) {
    for (int i = 0; i < 1000; ++i) {
      search.candidates.push_back(make_candidate(0.5 * static_cast<double>(20 + engine() % 300000),
                                                 {static_cast<double>(5 + engine() % 50)}));
    }
  }
  const CandidateList result = sifted(searches, {});
  Index duplicates = 0;
  Index other_hits = 0;
  for (const Candidate& candidate : result.all) {
    duplicates += candidate.verdict == Verdict::duplicate ? 1 : 0;
    other_hits += std::max<Index>(std::ssize(candidate.hits) - 1, 0);
  }
  CHECK(duplicates == other_hits);
  CHECK(std::ranges::count(result.all, Verdict::kept, &Candidate::verdict) ==
        std::ssize(result.ranking));
  const std::vector<double> kept = kept_bins(searches);
  CHECK(kept.size() > 100);
  std::ranges::shuffle(searches, engine);
  CHECK(kept_bins(searches) == kept);
}

TEST_CASE("sifting nothing is normal, and contradictory settings are not") {
  CHECK(sifted({}).ranking.empty());
  SiftSettings settings;
  settings.min_period_s = 20.0;
  CHECK_THROWS_AS(sifted({}, settings), UsageError);
}

TEST_CASE("the sifted list has PRESTO's layout, and reads back as the JSON does") {
  std::vector<FourierSearch> searches = {{10.0, 32.768, 0.0, {make_candidate(1966, {96.0, 1.0})}},
                                         {20.0, 32.768, 0.0, {make_candidate(1966, {145, 15.2})}}};
  searches[0].file = "a/s_DM10.00_ACCEL_0";
  searches[1].file = "a/s DM20.00_ACCEL_0";
  const CandidateList list = sifted(searches);
  const std::string text = format_sifted_list(list);
  CHECK(text.substr(text.find('\n') + 1) ==
        "s DM20.00_ACCEL_0:1                                                   20.00   15.77   "
        "17.40     2       160.2    160.2     16.667345     1966.00      0.00  (2)\n"
        "  DM= 10.00 SNR= 9.75 Sigma=13.33   ****\n"
        "  DM= 20.00 SNR=15.77 Sigma=17.40   *****\n");
  for (const std::vector<Candidate>& rows : {parse_sifted_list("Reading...\n" + text, "list"),
                                             parse_sift_json(format_sift_json(list, {}), "json")}) {
    REQUIRE(rows.size() == 1);
    CHECK(rows[0].dm == 20.0);
    CHECK(rows[0].scores.hits == 2);
    CHECK(rows[0].fourier().r == 1966.0);
    CHECK(name_of(rows[0].id) == "s DM20.00_ACCEL_0:1");
  }
}

TEST_CASE("what is as strong at DM 0 is listed last, unless the search cannot tell") {
  std::vector<FourierSearch> searches = trials(5);
  add_signal(searches, 6000, {495, 500, 400, 300, 200});  // Hum, with noise.
  add_signal(searches, 7310, {30, 80, 100, 80, 30});
  add_signal(searches, 410, {199, 198, 200, 199, 197});  // Too slow to measure its DM.
  CHECK(kept_bins(searches) == std::vector<double>{410, 7310, 6000});
  SiftSettings strict;
  strict.is_strict = true;
  CHECK(kept_bins(searches, strict) == std::vector<double>{6000, 410, 7310});
}

TEST_CASE("a source explains any ratio that its strength and DM allow, and nothing else") {
  std::vector<FourierSearch> searches = trials(10);
  const auto add = [&](double r, const std::vector<double>& powers, int trial) {
    for (const int own : {trial, trial + 1}) {
      searches[own].candidates.push_back(make_candidate(r, powers));
    }
  };
  add(12000.0, {5000, 4500, 4000, 3500, 3000, 2500, 2000, 1500}, 1);
  add(12000.0 * 7 / 2, {1, 900, 1, 700}, 1);
  add(12000.0 * 13, {300}, 1);
  add(12003.0, {120, 30}, 1);  // A sidelobe.
  add(18000.7, {90, 60, 40, 20}, 1);
  add(12000.0 * 11, {2900}, 8);  // At that DM, the source would have cancelled.
  CHECK(kept_bins(searches) == std::vector{12000.0, 12000.0 * 11, 18000.7});
}

TEST_CASE("the evidence of a fold overrules the low-DM tests of the search") {
  std::vector<FourierSearch> searches = trials(4);
  add_signal(searches, 6000, {90, 60, 30, 0});
  add_signal(searches, 7310, {0, 40, 50, 40});
  const auto judged = [&](Index place, Nature nature) {
    CandidateList list = sifted(searches);
    list.all.at(place).evidence = make_evidence(list.all[place], nature, 20.0);
    sift(list, {});
    return list.all[place].verdict;
  };
  for (const Index place : {0, 4}) {
    CHECK(judged(place, Nature::dispersed) == Verdict::kept);
    CHECK(judged(place, Nature::undecided) == Verdict::kept);
    CHECK(judged(place, Nature::undispersed) == Verdict::interference);
    CHECK(judged(place, Nature::narrow_band) == Verdict::interference);
    CHECK(judged(place, Nature::absent) == Verdict::unconfirmed);
  }
}

TEST_CASE("what is near DM 0 removes its own harmonics, and no dispersed signal") {
  std::vector<FourierSearch> searches = trials(4);
  add_signal(searches, 6000, {899, 900, 800, 600});
  add_signal(searches, 12000, {99, 100, 60, 0});
  add_signal(searches, 18000, {0, 40, 50, 40});
  CHECK(kept_bins(searches) == std::vector<double>{18000, 6000});
}

TEST_CASE("a candidate none of whose hits reaches the search's least sigma is noise") {
  SiftSettings settings;
  settings.min_search_sigma = make_candidate(7310, {30}).sigma;
  CHECK(best_of(7310, {0, 25, 30, 25}, settings).verdict == Verdict::kept);
  CHECK(best_of(7310, {0, 25, 29, 25}, settings).verdict == Verdict::noise);
}

TEST_CASE("searches are of one observation only if source, position and day agree") {
  const auto series = [](const char* source, double ra_deg, double start_s,
                         double duration_s = 100.0) {
    Observation observation;
    observation.source = source;
    observation.ra_deg = ra_deg;
    observation.start = Mjd{59000, 0.5}.plus_seconds(start_s);
    return searched_series(observation, 10.0, duration_s, kSweep_s);
  };
  const auto refusal = [](const std::vector<SearchedSeries>& searches) {
    return message_of<InputError>([&] { check_one_observation(searches); });
  };
  CHECK_NOTHROW(check_one_observation(std::vector{
      series("M 5", 30.0, 0.0), series("m5", 30.00001, 20000.0), series("Unknown", 0.0, 50.0)}));
  CHECK_NOTHROW(check_one_observation(
      std::vector{series("X", 1.0, 0.0, 1e6), series("X", 1.0, 1.0), series("X", 1.0, 9e5)}));
  CHECK_HAS(refusal({series("", 30.0, 0.0), series("A", 30.0, 0.0), series("B", 30.0, 0.0)}),
            "their sources are 'A' and 'B'");
  CHECK_HAS(refusal({series("A", 30.0, 0.0), series("A", 30.001, 0.0)}), "0.001 degrees apart");
  CHECK_HAS(refusal({series("A", 30.0, 3e5), series("A", 30.0, 0.0)}), "3.5 days apart");
}

}  // namespace stretto::test
