#include <doctest/doctest.h>

#include <algorithm>
#include <atomic>
#include <cmath>

#include "stretto/dedisp/dedispersion_plan.hpp"
#include "stretto/formats/single_pulse/pulse_figures.hpp"
#include "stretto/rfi/cleaning_plan.hpp"
#include "support/memory_source.hpp"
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

class WatchedSource : public MemorySource {
 public:
  using MemorySource::MemorySource;

  void read(Range spectra, std::span<std::byte> packed) const override {
    spectra_read += spectra.size();
    MemorySource::read(spectra, packed);
  }

  mutable std::atomic<Index> spectra_read = 0;
};

TEST_CASE("the raw data confirm a wide pulse and a pulsar's, and not a baseline") {
  const auto confirms = [](float snr, const auto& signal) {
    Random random(4);
    Waterfall waterfall;
    waterfall.event = {.width = 30, .snr = snr};
    waterfall.on_pulse = {64, 65};
    for (int column = -64; column < 64; ++column) {
      waterfall.profile.push_back(static_cast<float>(random.normal() + signal(column)));
    }
    return confirms_event(waterfall, kDefaultPulseBlock);
  };
  CHECK(confirms(12.0F, [](int at) { return 20.0 * std::exp(-at * at / 72.0); }));
  CHECK(confirms(12.0F, [](int at) { return at % 4 == 0 ? 12.0 : 0.0; }));
  CHECK(confirms(12.0F, [](int at) { return 3.0 * at + 0.3 * at * at + (at == 0 ? 12.0 : 0.0); }));
  CHECK_FALSE(confirms(30.0F, [](int at) { return 3.0 * at - 0.02 * at * at; }));
}

TEST_CASE("unconfirmed pulses go among the interference, and keep their events") {
  const std::vector<PulseEvent> events = {{50.0, 1.0, 0.001, 1000, 1, 20.0F},
                                          {50.0, 5.0, 0.001, 5000, 1, 10.0F},
                                          {0.0, 9.0, 0.001, 9000, 1, 30.0F}};
  PulseClusters clusters = cluster_pulses(events, {}, {kSweep_s});
  mark_unconfirmed(std::vector<Index>{0}, clusters);
  CHECK(clusters.candidate_of == std::vector<Index>{2, 0, 1});
  CHECK(format_pulse_candidates(clusters.candidates).ends_with("  unconfirmed\n"));
}

TEST_CASE("a waterfall straightens its pulse, reads little, and leaves out what is masked") {
  constexpr int kChannels = 32;
  RawShape shape{{kChannels, SampleType::u4, true, true}, {}, 8.0, 0.001, 9000, {{4930, 4940}}};
  for (int channel = 0; channel < kChannels; ++channel) {
    shape.freq_mhz.push_back(1200.0 + 8.0 * channel);
  }
  Random random(2);
  std::vector<std::byte> bytes(shape.spectra * kChannels / 2);
  std::vector<float> values(kChannels);
  for (Index t = 0; t < shape.spectra; ++t) {
    for (int channel = 0; channel < kChannels; ++channel) {
      const double delay_ms =
          4.15e6 * 100.0 * (std::pow(shape.freq_mhz[channel], -2) - std::pow(1448.0, -2));
      const bool is_on = channel >= 16 && Range{0, 4}.contains(t - 5000 - std::lround(delay_ms));
      values[channel] = static_cast<float>(6.0 + random.normal() + (is_on ? 4.0 : 0.0));
    }
    pack_spectrum(shape.layout, values, std::span(bytes).subspan(t * kChannels / 2, kChannels / 2));
  }
  const WatchedSource source(shape, bytes);
  const DedispersionPlan plan(shape, {.dms = {100.0}, .downsample = 2, .first_spectrum = 1000});
  const RawPulse pulse = locate_pulse(plan, shape, {100.0, 4.002, 0.004, 2001, 2, 11.0F});
  CHECK(pulse.spectra == Range{5000, 5004});
  const CleaningPlan cleaning(shape, {.ignored_channels = {0, 1}});
  const Waterfall waterfall = make_waterfall(source, pulse, &cleaning);

  CHECK(source.spectra_read < 700);
  const auto peak = std::ranges::max_element(waterfall.profile) - waterfall.profile.begin();
  CHECK(waterfall.start_s + (static_cast<double>(peak) + 0.5) * waterfall.column_s ==
        doctest::Approx(0.0));
  CHECK(waterfall.profile[peak] > 17.0F);
  for (int row = 0; row < waterfall.rows; ++row) {
    const int channel = row * kChannels / waterfall.rows;
    CHECK(std::isnan(waterfall.pixels[row * waterfall.columns + peak]) == (channel < 2));
    CHECK((waterfall.spectrum[row] > 4.5F) == (channel >= 16));
  }
  CHECK(confirms_event(waterfall, kDefaultPulseBlock));
  CHECK_FALSE(
      confirms_event(make_waterfall(source, {pulse.event, {3000, 3004}}), kDefaultPulseBlock));
  const Raster image = waterfall_figure("x", waterfall).panels.front().raster;
  CHECK(image.pixels.size() == waterfall.pixels.size());
  CHECK(std::ranges::max(image.pixels) == image.palette.size() - 1);
  // At the very start, half of the picture has no data.
  CHECK(std::isnan(make_waterfall(source, {pulse.event, {0, 4}}).profile.front()));
}

}  // namespace
}  // namespace stretto::test
