#include "stretto/survey/survey_sources.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <numbers>

#include "stretto/formats/survey/label_file.hpp"
#include "stretto/survey/survey_birdies.hpp"
#include "support/messages.hpp"
#include "support/random.hpp"

namespace stretto::test {
namespace {

/// Pointings of 13 beams, each 0.24 degrees wide and twice that from its neighbours.
struct Sky {
  /// Returns its first beam, which is the central one. Six lie around that, and six further out.
  int point(double ra_deg, double mjd, double velocity = 0.0) {
    const auto first = static_cast<int>(survey.beams.size());
    for (int i = 0; i < 13; ++i) {
      const double reach_deg = i == 0 ? 0.0 : (i < 7 ? 0.48 : 0.85);
      const double angle = std::numbers::pi * (i / 3.0 + (i < 7 ? 0.0 : 1.0 / 6.0));
      survey.beams.push_back(
          {.state = BeamState::finished,
           .name = std::to_string(first + i),
           .position = {ra_deg + reach_deg * std::cos(angle), 1.0 + reach_deg * std::sin(angle)},
           .start_mjd = mjd,
           .duration_s = 500.0,
           .low_mhz = 1200.0,
           .high_mhz = 1500.0,
           .width_deg = 0.24,
           .velocity = velocity,
           .high_dm = 1000.0});
    }
    return first;
  }

  SurveySignal& see(int beam, double freq_hz, double dm, double snr) {
    return survey.signals.emplace_back(SurveySignal{.beam = beam,
                                                    .is_burst = freq_hz == 0.0,
                                                    .is_dispersed = true,
                                                    .freq_hz = freq_hz,
                                                    .freq_error_hz = 5e-5,
                                                    .mjd = survey.beams[beam].start_mjd,
                                                    .duration_s = freq_hz == 0.0 ? 0.005 : 500.0,
                                                    .duty_cycle = 0.05,
                                                    .dm = dm,
                                                    .dm_error = 0.5,
                                                    .snr = snr});
  }

  std::vector<SurveySource> list(const KnownPulsars& known = {}) const {
    return list_sources(survey, known).sources;
  }
  const SurveySignal& best(const SurveySource& source) const {
    return survey.signals[source.signals.front()];
  }

  Survey survey;
};

TEST_CASE_FIXTURE(Sky,
                  "a faint pulsar that is seen again comes before a radar and a known pulsar") {
  for (const double velocity : {1e-4, 0.0, -9e-5}) {
    const int first = point(100.0, 59000.0 - 1e6 * velocity, velocity);
    for (int beam = 0; beam < 13; ++beam) {
      see(first + beam, 81.0 / (1.0 - velocity), 85.0, 30.0 + beam);
    }
    see(first + 1, 11.2, 68.0, 200.0);
    see(first, 11.2, 68.4, 90.0);
    see(first + 2, 22.4, 67.0, 12.0);
    see(first + 9, 219.0 * (1.0 + 5.0 * velocity), 112.0, 9.0);
  }
  see(4, 47.0, 300.0, 15.0);
  const KnownPulsars known{{{{"B1"}, {11.2}, {}, 68.0, survey.beams[1].position},
                            {{"B2"}, {3.0}, {}, 20.0, survey.beams[12].position},
                            {{"B3"}, {3.0}, {}, 2000.0, survey.beams[11].position}}};
  const SurveyList all = list_sources(survey, known);
  REQUIRE(all.sources.size() == 4);
  CHECK(best(all.sources[0]).dm == 112.0);
  CHECK(all.sources[0].epochs == 3);
  CHECK(best(all.sources[1]).dm == 300.0);
  CHECK(all.sources[2].known.value().name == "B1");
  CHECK(all.sources[2].beams == 9);
  CHECK(best(all.sources[2]).beam % 13 == 1);
  CHECK(all.sources[3].source_class == SourceClass::interference);
  CHECK(all.sources[3].beams == 39);
  REQUIRE(all.missed.size() == 3);
  CHECK(all.missed[0].pulsar->names[0] == "B2");

  const std::vector<ZapBand> birdies = survey_birdies(survey, all.sources, {});
  REQUIRE(birdies.size() == 12);
  CHECK(std::abs(birdies[1].freq_hz - 162.0) < 1e-6);
  CHECK(birdies[1].width_hz < 0.01);
}

TEST_CASE_FIXTURE(Sky,
                  "a line that recurs over the sky is interference, but a pulsar on it is not") {
  for (int i = 0; i < 6; ++i) {
    const double velocity = 3e-5 * (i - 2);
    see(point(20.0 * i + 5.0, 59000.0 + i, velocity) + i, 400.0 / (1.0 - velocity),
        i == 3 ? 250.0 : 40.0, 12.0);
  }
  const std::vector<SurveySource> sources = list();
  REQUIRE(sources.size() == 2);
  CHECK(best(sources[0]).dm == 250.0);
  CHECK(sources[0].source_class == SourceClass::unknown);
  CHECK(sources[1].sign == InterferenceSign::many_places);
}

TEST_CASE_FIXTURE(Sky, "two pulsars of a cluster stay apart, however often they are seen") {
  for (int i = 0; i < 20; ++i) {
    const int beam = point(50.0, 59000.0 + i);
    see(beam, 300.0, 24.0, 20.0 + i);
    see(beam, 300.2, 24.2, 10.0);
  }
  const std::vector<SurveySource> sources = list();
  REQUIRE(sources.size() == 2);
  CHECK(sources[1].epochs == 20);
  CHECK(sources[1].source_class == SourceClass::unknown);
}

TEST_CASE_FIXTURE(Sky,
                  "a burst in beams far apart is interference, and one that repeats is confirmed") {
  const int first = point(50.0, 59000.0);
  see(first + 7, 0.0, 380.0, 30.0);
  see(first + 10, 0.0, 380.5, 25.0);
  see(first + 3, 0.0, 560.0, 10.0).mjd += 0.001;
  see(point(50.0, 59100.0) + 3, 0.0, 561.0, 9.0);
  const std::vector<SurveySource> sources = list();
  REQUIRE(sources.size() == 2);
  CHECK(sources[0].epochs == 2);
  CHECK(sources[1].sign == InterferenceSign::many_beams);
}

TEST_CASE_FIXTURE(Sky,
                  "a pulsar of a cluster is not taken for a brighter one of nearly its period") {
  const int first = point(50.0, 59000.0);
  see(first, 333.3, 100.0, 40.0);
  SUBCASE("in the next beam") {
    see(first + 1, 332.8, 100.0, 30.0);
  }
  SUBCASE("at nearly twice its period") {
    see(first + 1, 166.4, 100.0, 15.0);
  }
  SUBCASE("at another epoch") {
    see(first, 332.8, 100.0, 18.0);
    see(point(50.0, 59001.0), 332.8, 100.0, 30.0);
  }
  const std::vector<SurveySource> sources = list();
  REQUIRE(sources.size() == 2);
  CHECK(std::ranges::count(sources, 40.0, &SurveySource::score) == 1);
}

TEST_CASE_FIXTURE(Sky, "a binary is confirmed at another frequency") {
  see(point(50.0, 59000.0), 333.3, 100.0, 20.0);
  see(point(50.0, 59001.0), 333.1, 100.0, 15.0);
  CHECK(list().at(0).epochs == 2);
}

TEST_CASE_FIXTURE(Sky, "a signal in many beams is judged by where they lie") {
  const int first = point(50.0, 59000.0);
  see(first + 7, 81.0, 85.0, 55.0);
  see(first + 9, 81.0, 85.0, 20.0);
  CHECK(list().at(0).source_class == SourceClass::unknown);
  see(first + 10, 81.0, 85.0, 20.0);
  CHECK(list().at(0).sign == InterferenceSign::many_beams);

  // Tied-array beams overlap, so a pulsar is about as strong in all seven.
  survey.signals.clear();
  for (int beam = 0; beam < 7; ++beam) {
    survey.beams[beam].width_deg = 1.0;
    see(beam, 81.0, 85.0, beam == 0 ? 40.0 : 22.0);
  }
  CHECK(list().at(0).source_class == SourceClass::unknown);
}

TEST_CASE_FIXTURE(Sky, "another search of the same data confirms nothing, and misses no other DM") {
  see(point(50.0, 59000.0), 30.0, 120.0, 20.0);
  survey.beams.push_back(SurveyBeam(survey.beams.front()));
  survey.beams.back().telescope = "Parkes";
  see(13, 30.0, 120.0, 20.0);
  CHECK(list().at(0).epochs == 1);

  const KnownPulsars known{{{{"B1"}, {3.0}, {}, 20.0, survey.beams[5].position}}};
  CHECK(list_sources(survey, known).missed.size() == 1);
  survey.beams[5].low_dm = 100.0;
  CHECK(list_sources(survey, known).missed.empty());
}

TEST_CASE_FIXTURE(Sky, "a faint signal that was labelled as noise does not hide a clear one") {
  see(point(50.0, 59000.0), 30.0, 120.0, 7.0);
  survey.labels.push_back({false, 59000.0, survey.beams[0].position, 30.0, 120.0, "NOISE"});
  CHECK(list().at(0).source_class == SourceClass::interference);
  see(point(50.0, 59001.0), 30.0, 120.0, 15.0);
  CHECK(list().at(0).source_class == SourceClass::unknown);
}

TEST_CASE_FIXTURE(Sky, "unrelated signals are seldom taken for interference, or confirmed") {
  Random random(3);
  for (int pointing = 0; pointing < 30; ++pointing) {
    const int first = point(10.0 + 2.0 * (pointing % 10), 59000.0 + pointing);
    for (int i = 0; i < 13 * 50; ++i) {
      see(first + i % 13, std::exp(6.5 * random.uniform()), 500.0 * random.uniform(),
          7.0 + 3.0 * random.uniform());
    }
  }
  const std::vector<SurveySource> sources = list();
  const auto share = [&](const auto& is_so) {
    return static_cast<double>(std::ranges::count_if(sources, is_so)) /
           static_cast<double>(survey.signals.size());
  };
  CHECK(share([](const SurveySource& one) {
          return one.source_class == SourceClass::interference;
        }) < 0.002);
  CHECK(share([](const SurveySource& one) { return one.epochs > 1; }) < 0.005);
}

TEST_CASE_FIXTURE(Sky, "a label finds its signal after another search, and no other") {
  point(50.0, 59000.0);
  see(2, 30.0005, 41.0, 9.0);
  see(2, 31.0, 40.0, 8.0);
  see(3, 60.0, 140.0, 7.0);
  const SkyPosition& at = survey.beams[2].position;
  const std::string file = fmt::format(
      "\"png\";\"Classification\"\nplots/P_59000.000000_{0:.5f}_{1:.5f}_60.0_40.00.png;rfi\n;\n"
      "P_59001.000000_{0:.5f}_{1:.5f}_31.0_40.00.png;NOISE\n",
      at.ra_deg, at.dec_deg);
  survey.labels = parse_labels(file, "l.csv");
  const std::vector<SurveySource> sources = list();
  CHECK(sources[0].label.empty());
  CHECK(sources[1].label.empty());
  CHECK(sources[2].label == "RFI");
  CHECK(best(sources[2]).dm == 41.0);
  CHECK_HAS(message_of<InputError>([] { parse_labels("png,classification\na.png,RFI\n", "l"); }),
            "Stretto named");
  CHECK_HAS(
      message_of<InputError>([] { parse_labels("png,classification\nP_1_2_3_4_5.png,x\n", "l"); }),
      "T1_CAND");
}

}  // namespace
}  // namespace stretto::test
