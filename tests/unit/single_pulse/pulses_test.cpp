#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>

#include "stretto/formats/single_pulse/pulse_figures.hpp"
#include "support/messages.hpp"
#include "support/random.hpp"

namespace stretto::test {
namespace {

constexpr double kSweep_s = 0.001;  // For a DM of 1.

TEST_CASE("the widest boxcar follows PRESTO's rule") {
  const auto widest = [](double max_width_s) {
    return plan_pulse_search({.max_width_s = max_width_s}, 10, 0.001, {{0, 10}}).widest();
  };
  CHECK(widest(0.0) == 30);
  CHECK(widest(1e-6) == 2);
  CHECK(widest(0.0199) == 14);
  CHECK(widest(0.07) == 70);
  CHECK(widest(5.0) == 300);
}

TEST_CASE("a .singlepulse is written as PRESTO writes it, and read back") {
  const std::string header = "# DM      Sigma      Time (s)     Sample    Downfact\n";
  const std::string text = header + "  10.00    4.25      0.000000          0      14\n" +
                           "  10.00    9.50      5.000000       2500       1\n";
  const std::vector<PulseEvent> events = {{10.0, 0.0, 3.5, 0, 14, 4.25F},
                                          {10.0, 5.0, 0.002, 2500, 1, 9.5F}};
  CHECK(format_singlepulse(events) == text);
  CHECK(format_singlepulse({}) == header);
  CHECK(parse_singlepulse(text, "x", 0.25) == events);
  CHECK(parse_singlepulse("", "x", 0.25).empty());
  for (const char* row : {"10 5 1 1000", "10 5 1 1000 0", "10 nan 1 1000 2", "10 5 -1 1000 2",
                          "10 5 1 1000 2 7", "1e300 5 1 1000 2"}) {
    CHECK_HAS(message_of<InputError>([&] { parse_singlepulse(header + row, "x", 0.25); }),
              "x: line 2: ");
  }
}

/// Adds the noisy events of a 2 ms pulse at DMs 0 to 299. From DM 150, the sample time is 2 ms.
void add_pulse(std::vector<PulseEvent>& events, double dm, double time_s, double snr) {
  Random random(events.size());
  for (int trial = 0; trial < 300; ++trial) {
    const double sample_s = trial < 150 ? 0.001 : 0.002;
    const double shift_s = (dm - trial) * kSweep_s;
    const double smeared_s = std::max(0.002, std::abs(shift_s));
    const int width = std::min(30, static_cast<int>(std::ceil(smeared_s / sample_s)));
    const double width_s = width * sample_s;
    const int pieces = static_cast<int>(std::ceil(smeared_s / width_s));
    for (int piece = 0; piece < pieces; ++piece) {
      const double at_s = time_s + shift_s * (piece + 0.5) / pieces;
      const double seen =
          snr * std::sqrt(0.002 * width_s) / std::max(smeared_s, width_s) + 0.7 * random.normal();
      if (seen > 5.0) {
        events.push_back({static_cast<double>(trial), at_s, width_s, std::llround(at_s / sample_s),
                          width, static_cast<float>(seen)});
      }
    }
  }
}

TEST_CASE("each pulse is one candidate, and interference comes last") {
  std::vector<PulseEvent> events;
  add_pulse(events, 0.0, 10.0, 300.0);
  add_pulse(events, 148.0, 3.0, 40.0);
  add_pulse(events, 200.0, 9.5, 9.0);  // Just before the interference's track.
  for (int turn = 0; turn < 5; ++turn) {
    add_pulse(events, 50.0, 20.0 + 0.03 * turn, 25.0);  // Their skirts overlap.
  }
  events.push_back({80.0, 10.4, 0.03, 10400, 30, 7.0F});  // The interference tilts a baseline.
  const PulseClusters clusters = cluster_pulses(events, {}, {kSweep_s});
  const std::vector<Candidate>& found = clusters.candidates;
  REQUIRE(found.size() == 8);
  CHECK(std::abs(found[0].pulse().peak.dm - 148.0) <= 2.0);
  CHECK(found[0].pulse().low_dm < 120.0);
  CHECK(found[0].pulse().high_dm > 180.0);
  for (int i = 1; i <= 5; ++i) {
    CHECK(std::abs(found[i].pulse().peak.dm - 50.0) <= 2.0);
  }
  CHECK(std::abs(found[6].pulse().peak.dm - 200.0) <= 2.0);
  for (Index i = 0; i < 8; ++i) {
    CHECK(is_interference(found[i]) == (i == 7));
    CHECK(std::ranges::count(clusters.candidate_of, i) == found[i].scores.hits);
  }
  std::ranges::reverse(events);
  CHECK(format_pulse_candidates(cluster_pulses(events, {}, {kSweep_s}).candidates) ==
        format_pulse_candidates(found));
  CHECK(cluster_pulses(events, {}, {kSweep_s, -1.0}).candidates.front().pulse().peak.snr > 250.0F);
}

TEST_CASE("a track at one strength is one candidate, and distant trials are not neighbours") {
  Random random(1);
  std::vector<PulseEvent> track;
  track.reserve(200);
  for (int trial = 0; trial < 200; ++trial) {
    track.push_back({1.0 * trial, 5.0 - 0.001 * trial, 0.002, 5000 - trial, 2,
                     static_cast<float>(20.0 + 0.4 * random.normal())});
  }
  const PulseClusters clusters = cluster_pulses(track, {}, {kSweep_s});
  REQUIRE(clusters.candidates.size() == 1);
  CHECK(is_interference(clusters.candidates.front()));
  const std::vector<PulseEvent> apart = {{0.0, 5.0, 0.001, 5000, 1, 30.0F},
                                         {500.0, 4.8, 0.001, 4800, 1, 8.0F}};
  CHECK(cluster_pulses(apart, {}, {kSweep_s}).candidates.size() == 2);
}

TEST_CASE("a weak pulse beside a bright one, at its DM, is a candidate of its own") {
  std::vector<PulseEvent> events;
  add_pulse(events, 100.0, 3.0, 150.0);
  events.push_back({100.0, 3.02, 0.002, 3020, 2, 13.0F});
  std::erase_if(events, [](const PulseEvent& event) { return std::abs(event.dm - 100.0) > 8.0; });
  const PulseClusters clusters = cluster_pulses(events, {}, {kSweep_s});
  REQUIRE(clusters.candidates.size() == 2);
  CHECK(clusters.candidates[1].pulse().peak.time_s == 3.02);
}

TEST_CASE("judged candidates that prove to be one pulse are joined, with their events") {
  const std::vector<PulseEvent> events = {{50.0, 1.0, 0.001, 1000, 1, 20.0F},
                                          {50.0, 1.1, 0.001, 1100, 1, 10.0F},
                                          {50.0, 9.0, 0.001, 9000, 1, 30.0F}};
  PulseClusters clusters = cluster_pulses(events, {}, {kSweep_s});
  REQUIRE(clusters.candidates.size() == 3);
  for (Candidate& candidate : std::span(clusters.candidates).subspan(1)) {
    auto& cluster = std::get<PulseCluster>(candidate.detail);
    cluster.peak.width_s = 0.5;
    cluster.evidence.emplace();
  }
  clusters.candidates[0].verdict = Verdict::unconfirmed;
  settle_judged(clusters, kSweep_s);
  CHECK(clusters.candidate_of == std::vector<Index>{0, 0, 1});
  CHECK(clusters.candidates[0].scores.hits == 2);
  CHECK(format_pulse_candidates(clusters.candidates).ends_with("  unconfirmed\n"));
}

TEST_CASE("a wide search has every width from a sample to over a second") {
  for (const double sample_time_s : {5e-6, 64e-6, 81.92e-6, 256e-6, 1e-3, 0.02}) {
    CAPTURE(sample_time_s);
    const auto samples = static_cast<Index>(100.0 / sample_time_s);
    const PulsePlan plan =
        plan_pulse_search({.wide = true}, samples, sample_time_s, {{0, samples}});
    double widest_s = sample_time_s;
    for (const PulsePlan* rung = &plan; rung != nullptr; rung = rung->next_rung.get()) {
      for (const int width : std::span(kPulseWidths).first(rung->widths)) {
        if (width >= rung->narrowest()) {
          CHECK(width * rung->sample_time_s <= 2.001 * widest_s);
          widest_s = width * rung->sample_time_s;
        }
      }
    }
    CHECK(widest_s >= 1.0);
    CHECK(widest_s <= kDefaultWidePulse_s * 1.001);
  }
}

}  // namespace
}  // namespace stretto::test
