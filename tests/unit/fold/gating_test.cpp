#include "stretto/fold/gating.hpp"

#include <doctest/doctest.h>

#include <array>
#include <cmath>
#include <initializer_list>
#include <memory>

#include "support/random.hpp"

namespace stretto::test {
namespace {

constexpr double kSampleTime_s = 1e-3;
constexpr Index kSamples = 65536;

/// Square pulses with log-normal heights. Times are in samples.
struct Pulses {
  Index period;
  Index width;
  double height;
  double modulation;
};

class Beam {
 public:
  explicit Beam(std::initializer_list<Pulses> trains, int seed = 1) {
    Random random(seed);
    for (float& sample : series_.samples) {
      sample = static_cast<float>(random.normal());
    }
    for (const auto& [period, width, height, modulation] : trains) {
      for (Index start = 0; start + width <= kSamples; start += period) {
        const auto own = static_cast<float>(height * std::exp(modulation * random.normal()));
        for (Index t = start; t < start + width; ++t) {
          series_.samples[t] += own;
        }
      }
    }
  }

  /// Whether the first is made of the second's pulses, and the reverse.
  std::array<bool, 2> are_borrowed(const Candidate& first, const Candidate& second) const {
    const auto owners = find_pulse_owners(series_, std::array{&first, &second}, 1);
    return {owners[0] == &second, owners[1] == &first};
  }

 private:
  DedispersedSeries series_{std::vector<float>(kSamples), kSampleTime_s};
};

/// Its pulse is smeared over `smear_samples` at the series' DM.
Candidate source(double period_samples, double width_samples, double snr,
                 double smear_samples = 0.0) {
  SourceEvidence evidence;
  evidence.phase.mean.freq_hz = 1.0 / (period_samples * kSampleTime_s);
  evidence.duty_cycle = width_samples / period_samples;
  evidence.snr = snr;
  evidence.dm = 1.0;
  Candidate candidate;
  candidate.sweep_s_per_dm = smear_samples * kSampleTime_s;
  candidate.stretch.end_s = kSamples * kSampleTime_s;
  candidate.evidence = std::make_shared<const SourceEvidence>(evidence);
  return candidate;
}

void check_both_stand(std::initializer_list<Pulses> trains, const Candidate& first,
                      const Candidate& second, int seeds = 1) {
  for (int seed = 1; seed <= seeds; ++seed) {
    CAPTURE(seed);
    CHECK(Beam(trains, seed).are_borrowed(first, second) == std::array{false, false});
  }
}

}  // namespace

TEST_CASE("gating: a fold that only lines up a pulsar's brightest pulses belongs to it") {
  const Beam beam({{200, 8, 0.5, 0.0}, {Index{200} * 91, 8, 60.0, 0.0}});
  CHECK(beam.are_borrowed(source(200.0 * 91 / 6, 8, 50), source(200, 8, 45)) ==
        std::array{true, false});
}

TEST_CASE("gating: a faint pulsar stands beside one that is far above the noise") {
  check_both_stand({{53, 4, 40.0, 0.5}, {653, 8, 0.5, 0.0}}, source(53, 4, 3000),
                   source(653, 8, 12));
}

TEST_CASE("gating: two pulsars stand though their periods are in a simple ratio") {
  check_both_stand({{500, 8, 2.0, 0.3}, {700, 8, 0.8, 0.3}}, source(500, 8, 65),
                   source(700, 8, 22));
}

TEST_CASE("gating: two faint pulsars stand though a bright third one drowns them in the series") {
  check_both_stand({{701, 12, 8.0, 0.7}, {29, 6, 0.14, 0.3}, {37, 8, 0.14, 0.3}}, source(29, 6, 15),
                   source(37, 8, 15), /*seeds=*/40);
}

TEST_CASE("gating: a pulsar stands though little of it is left at the series' DM") {
  check_both_stand({{401, 50, 3.0, 0.7}, {67, 15, 0.04, 0.3}}, source(401, 50, 300),
                   source(67, 5, 12, 15), /*seeds=*/20);
}

TEST_CASE("gating: a pulsar stands though its one giant pulse falls within another's") {
  check_both_stand({{500, 80, 0.5, 0.3}, {653, 8, 0.37, 0.0}, {kSamples, 8, 40.0, 0.0}},
                   source(500, 80, 50), source(653, 8, 17), /*seeds=*/20);
}

}  // namespace stretto::test
