#include "stretto/fold/gating.hpp"

#include <doctest/doctest.h>

#include <array>
#include <cmath>
#include <memory>

#include "support/random.hpp"

namespace stretto::test {
namespace {

constexpr double kSampleTime_s = 1e-3;
constexpr Index kSamples = 65536;

class Beam {
 public:
  explicit Beam(int seed = 1) : random_(seed) {
    for (float& sample : series_.samples) {
      sample = static_cast<float>(random_.normal());
    }
  }

  /// Adds square pulses with log-normal heights.
  void add_pulses(Index period, Index width, double height, double modulation) {
    for (Index start = 0; start + width <= kSamples; start += period) {
      const auto own = static_cast<float>(height * std::exp(modulation * random_.normal()));
      for (Index t = start; t < start + width; ++t) {
        series_.samples[t] += own;
      }
    }
  }

  /// Whether the first is made of the second's pulses, and the reverse.
  std::array<bool, 2> are_borrowed(const Candidate& first, const Candidate& second) const {
    const auto owners = find_pulse_owners(series_, std::array{&first, &second}, 1);
    return {owners[0] == &second, owners[1] == &first};
  }

 private:
  Random random_;
  DedispersedSeries series_{std::vector<float>(kSamples), kSampleTime_s};
};

Candidate source(double period_samples, double width_samples, double snr) {
  SourceEvidence evidence;
  evidence.phase.mean.freq_hz = 1.0 / (period_samples * kSampleTime_s);
  evidence.duty_cycle = width_samples / period_samples;
  evidence.snr = snr;
  Candidate candidate;
  candidate.stretch.end_s = kSamples * kSampleTime_s;
  candidate.evidence = std::make_shared<const SourceEvidence>(evidence);
  return candidate;
}

}  // namespace

TEST_CASE("gating: a fold that only lines up a pulsar's brightest pulses belongs to it") {
  Beam beam;
  beam.add_pulses(200, 8, 0.5, 0.0);
  beam.add_pulses(Index{200} * 91, 8, 60.0, 0.0);
  CHECK(beam.are_borrowed(source(200.0 * 91 / 6, 8, 50), source(200, 8, 45)) ==
        std::array{true, false});
}

TEST_CASE("gating: a faint pulsar stands beside one that is far above the noise") {
  Beam beam;
  beam.add_pulses(53, 4, 40.0, 0.5);
  beam.add_pulses(653, 8, 0.5, 0.0);
  CHECK(beam.are_borrowed(source(53, 4, 3000), source(653, 8, 12)) == std::array{false, false});
}

TEST_CASE("gating: two pulsars stand though their periods are in a simple ratio") {
  Beam beam;
  beam.add_pulses(500, 8, 2.0, 0.3);
  beam.add_pulses(700, 8, 0.8, 0.3);
  CHECK(beam.are_borrowed(source(500, 8, 65), source(700, 8, 22)) == std::array{false, false});
}

TEST_CASE("gating: two faint pulsars stand though a bright third one drowns them in the series") {
  for (int seed = 1; seed <= 40; ++seed) {
    CAPTURE(seed);
    Beam beam(seed);
    beam.add_pulses(701, 12, 8.0, 0.7);
    beam.add_pulses(29, 6, 0.14, 0.3);
    beam.add_pulses(37, 8, 0.14, 0.3);
    CHECK(beam.are_borrowed(source(29, 6, 15), source(37, 8, 15)) == std::array{false, false});
  }
}

TEST_CASE("gating: a pulsar stands though little of it is left at the series' DM") {
  for (int seed = 1; seed <= 20; ++seed) {
    CAPTURE(seed);
    Beam beam(seed);
    beam.add_pulses(401, 50, 3.0, 0.7);
    beam.add_pulses(67, 15, 0.04, 0.3);
    Candidate smeared = source(67, 5, 12);
    smeared.sweep_s_per_dm = 15 * kSampleTime_s;
    SourceEvidence evidence = *smeared.evidence;
    evidence.dm = 1.0;
    smeared.evidence = std::make_shared<const SourceEvidence>(evidence);
    CHECK(beam.are_borrowed(source(401, 50, 300), smeared) == std::array{false, false});
  }
}

TEST_CASE("gating: a pulsar stands though its one giant pulse falls within another's") {
  for (int seed = 1; seed <= 20; ++seed) {
    CAPTURE(seed);
    Beam beam(seed);
    beam.add_pulses(500, 80, 0.5, 0.3);
    beam.add_pulses(653, 8, 0.37, 0.0);
    beam.add_pulses(kSamples, 8, 40.0, 0.0);
    CHECK(beam.are_borrowed(source(500, 80, 50), source(653, 8, 17)) == std::array{false, false});
  }
}

}  // namespace stretto::test
