#include "stretto/orbit/orbit_bank.hpp"

#include <doctest/doctest.h>

#include <array>
#include <complex>
#include <numbers>

#include "reference/orbit/orbit.hpp"
#include "stretto/formats/orbit/bank_file.hpp"
#include "stretto/timing/phase_model.hpp"
#include "support/messages.hpp"
#include "support/random.hpp"

namespace stretto::test {
namespace {

constexpr double kTwoPi = 2.0 * std::numbers::pi;
constexpr double kDuration_s = 537.0;
constexpr OrbitRange kRange{.shortest_s = 3.0 * kDuration_s, .companion_msun = 0.4, .spin_s = 0.01};

using Phases = std::array<double, 24>;

/// In radians at the range's spin, less their best straight line.
Phases phases_of(const reference::Orbit& orbit) {
  Phases phases{};
  double mean = 0.0;
  double slope = 0.0;
  const auto count = static_cast<double>(phases.size());
  const auto place = [&](std::size_t i) { return (static_cast<double>(i) + 0.5) / count - 0.5; };
  for (std::size_t i = 0; i < phases.size(); ++i) {
    phases[i] = kTwoPi * orbit.arrival((place(i) + 0.5) * kDuration_s) / kRange.spin_s;
    mean += phases[i] / count;
    slope += phases[i] * place(i) * 12.0 * count / (count * count - 1.0);
  }
  for (std::size_t i = 0; i < phases.size(); ++i) {
    phases[i] -= mean + slope * place(i);
  }
  return phases;
}

/// Whether a template loses at most this share of a sinusoid's power.
bool is_covered(const Phases& signal, const std::vector<Phases>& bank, double loss = 0.2) {
  return std::ranges::any_of(bank, [&](const Phases& one) {
    if (std::abs(one.front() - signal.front()) > 5.0) {
      return false;
    }
    std::complex<double> sum;
    for (std::size_t i = 0; i < one.size(); ++i) {
      sum += std::polar(1.0 / static_cast<double>(one.size()), one[i] - signal[i]);
    }
    return std::norm(sum) > 1.0 - loss;
  });
}

Phases random_signal(Random& random) {
  const double rate = kTwoPi / kDuration_s * std::lerp(0.1, 1.0 / 3.0, random.uniform());
  const double widest = std::cbrt(4.92549e-6 * std::pow(0.4, 3) / std::pow(1.6 * rate, 2));
  return phases_of({rate, widest * random.uniform(), kTwoPi * random.uniform()});
}

TEST_CASE("a bank covers its range, with fewer templates than a stochastic one") {
  std::vector<Phases> bank;
  for (const OrbitTemplate& one : design_bank(kRange, kDuration_s)) {
    bank.push_back(phases_of({one.rate_rad_s, one.radius_s, one.phase_rad}));
  }
  Random random(5);
  std::vector<Phases> stochastic;
  while (stochastic.size() < bank.size()) {
    if (const Phases one = random_signal(random); !is_covered(one, stochastic)) {
      stochastic.push_back(one);
    }
  }
  int covered = 0;
  int nearly_covered = 0;
  int covered_by_stochastic = 0;
  for (int i = 0; i < 4000; ++i) {
    const Phases signal = random_signal(random);
    covered += is_covered(signal, bank) ? 1 : 0;
    nearly_covered += is_covered(signal, bank, 0.53) ? 1 : 0;
    covered_by_stochastic += is_covered(signal, stochastic) ? 1 : 0;
  }
  CHECK(covered > 3560);  // 90%, less two standard deviations.
  CHECK(nearly_covered > 3945);
  CHECK(covered_by_stochastic < covered);
}

TEST_CASE("a bank reads back exactly, and peasoup's eccentric ones are read") {
  const OrbitBank bank(kRange, kDuration_s);
  const std::vector<OrbitTemplate> read = parse_bank(format_bank(bank), "b");
  REQUIRE(std::ssize(read) == bank.size());
  CHECK(read.back().radius_s == bank.templates().back().radius_s);
  CHECK(read.back().phase_rad == bank.templates().back().phase_rad);

  const Orbit orbit = parse_bank("# TOBS (h): 1\n\n0.002 0.5 1.25 4.0 0.6\n", "b").at(0).orbit();
  const reference::Orbit exact{0.002, 0.5, 1.25, 4.0, 0.6};
  for (const double time_s : {-700.0, 3.0, 600.0, 5000.0}) {
    CHECK(std::abs(orbit.pulsar_time_s(time_s) - exact.departure(time_s)) < 1e-8);
  }
  for (const auto& [text, cause] : {std::pair{"0.002 0.5", "3 or 5"},
                                    {"1800 0.5 1", "rad/s"},
                                    {"0.002 0.5 270", "radians"},
                                    {"0.002 0.5 1 1 1", "eccentricity"},
                                    {"# None", "no templates"}}) {
    CHECK_HAS(message_of<InputError>([&, bad = text] { parse_bank(bad, "b"); }), cause);
  }
}

TEST_CASE("a phase model with an orbit gives back its spin, and the frequency that is seen") {
  const Orbit orbit = OrbitTemplate{0.004, 0.3, 1.0, 0.5, 0.2}.orbit();
  const reference::Orbit exact{0.004, 0.3, 1.0, 0.5, 0.2};
  const PhaseModel model = PhaseModel::from_start({100.0}, kDuration_s, orbit);
  CHECK(model.mean.freq_hz ==
        doctest::Approx(100.0 * exact.departure(kDuration_s) / kDuration_s).epsilon(1e-10));
  CHECK(model.at_start(kDuration_s).freq_hz == doctest::Approx(100.0).epsilon(1e-12));
  CHECK(std::abs(model.at_start(kDuration_s).fdot_hz_s) < 1e-15);
  CHECK(model.freq_hz_at(200.0, kDuration_s) ==
        doctest::Approx(100.0 * (exact.departure(200.5) - exact.departure(199.5))).epsilon(1e-7));
}

}  // namespace
}  // namespace stretto::test
