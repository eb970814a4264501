#include "stretto/accel/refinement.hpp"

#include <doctest/doctest.h>

#include "library/host/backends.hpp"
#include "reference/accel/response.hpp"
#include "reference/spectrum/fourier.hpp"
#include "stretto/accel/fourier_interpolator.hpp"
#include "support/random.hpp"

namespace stretto::test {
namespace {

using doctest::Approx;
using std::numbers::pi;

/// The grid point nearest to a signal.
FourierCandidate on_grid(double r, double z, int harmonics) {
  FourierCandidate candidate;
  candidate.r = std::round(2.0 * r * harmonics) / (2.0 * harmonics);
  candidate.z = 2.0 * std::round(z * harmonics / 2.0) / harmonics;
  candidate.harmonics = harmonics;
  return candidate;
}

std::vector<FourierCandidate> refined(const reference::Spectrum& spectrum,
                                      std::vector<FourierCandidate> candidates,
                                      const RefinementSettings& settings = {}) {
  const std::vector<Complex> values(spectrum.begin(), spectrum.end());
  const auto backend = open_cpu_backend();
  const auto worker = backend->make_worker(1);
  refine(*worker->make<FourierInterpolator>(), {values.data(), 1, std::ssize(values)}, settings,
         candidates);
  return candidates;
}

double angle_between(double a_rad, double b_rad) {
  return std::remainder(a_rad - b_rad, 2.0 * pi);
}

TEST_CASE("refinement recovers r, z, power and phase of every harmonic") {
  Random random(1);
  for (int trial = 0; trial < 24; ++trial) {
    const int harmonics = 1 << (trial % 4);
    const double r = random.uniform(1000.0, 1100.0);
    const double z = random.uniform(-1.0, 1.0) * (trial < 20 ? 200.0 : 1200.0) / harmonics;
    const double phase_turns = random.uniform();
    INFO("r = " << r << ", z = " << z << ", " << harmonics << " harmonics");
    reference::Spectrum spectrum(1100 * harmonics + 1000);
    for (int k = 1; k <= harmonics; ++k) {
      reference::add_signal(spectrum, k * r, k * z, 100.0 * reference::phasor(k * phase_turns));
    }
    const FourierCandidate grid = on_grid(r, z, harmonics);
    const FourierCandidate result =
        refined(spectrum, {grid}, {.together = trial % 8 < 4, .photons = 25.0}).at(0);
    CHECK(result.r == grid.r);
    CHECK(result.z == grid.z);
    REQUIRE(std::ssize(result.fits) == harmonics);
    for (int k = 1; k <= harmonics; ++k) {
      const HarmonicFit& fit = result.fits[k - 1];
      CHECK(std::abs(fit.r - k * r) < 0.01);
      CHECK(std::abs(fit.z - k * z) < 0.05);
      CHECK(fit.raw_power == Approx(1e4).epsilon(0.01));
      CHECK(fit.power == Approx(fit.raw_power / 25.0));
      CHECK(std::abs(angle_between(fit.phase_rad, 2.0 * pi * k * phase_turns)) < 0.03);
      CHECK((fit.phase_rad > 0.0 && fit.phase_rad <= 2.0 * pi));
      CHECK(std::abs(fit.centroid - 0.5) < 0.005);
      CHECK(std::abs(fit.purity - 1.0) < 0.015);
    }
    CHECK(result.coherent_power == Approx(400.0 * harmonics * harmonics).epsilon(0.015));
  }
}

TEST_CASE("refinement recovers w too, in a jerk search") {
  Random random(7);
  for (int trial = 0; trial < 12; ++trial) {
    const int harmonics = 1 << (trial % 3);
    const double r = random.uniform(1000.0, 1100.0);
    const double z = random.uniform(-100.0, 100.0) / harmonics;
    const double w = random.uniform(-1.0, 1.0) * (trial < 9 ? 300.0 : 3000.0) / harmonics;
    INFO("r = " << r << ", z = " << z << ", w = " << w << ", " << harmonics << " harmonics");
    reference::Spectrum spectrum(1100 * harmonics + 1000);
    for (int k = 1; k <= harmonics; ++k) {
      reference::add_signal(spectrum, k * r, k * z, 100.0 * reference::phasor(0.3 * k), k * w);
    }
    FourierCandidate grid = on_grid(r, z, harmonics);
    grid.w = 20.0 * std::round(w * harmonics / 20.0) / harmonics;
    const FourierCandidate result =
        refined(spectrum, {grid}, {.together = trial % 2 == 0, .photons = 25.0, .jerk = true})
            .at(0);
    CHECK(result.w == grid.w);
    for (int k = 1; k <= harmonics; ++k) {
      const HarmonicFit& fit = result.fits.at(k - 1);
      CHECK(std::abs(fit.r - k * r) < 0.02);
      CHECK(std::abs(fit.z - k * z) < 0.05);
      CHECK(std::abs(fit.w - k * w) < 0.5);
      CHECK(fit.raw_power == Approx(1e4).epsilon(0.01));
    }
    CHECK(result.coherent_power == Approx(400.0 * harmonics * harmonics).epsilon(0.015));
  }
}

TEST_CASE("centroid and purity give the middle and the length of a signal that does not last") {
  constexpr int kSamples = 8192;
  for (const auto& [begin, end] : {std::pair{0.0, 0.5}, {0.25, 1.0}, {0.6, 0.9}}) {
    reference::Series series(kSamples);
    for (auto t = static_cast<int>(begin * kSamples); t < end * kSamples; ++t) {
      series[t] = reference::phasor(1000.2 * t / kSamples).real();
    }
    const HarmonicFit fit =
        refined(reference::packed_spectrum(series), {on_grid(1000.2, 0.0, 1)}).at(0).fits.at(0);
    CHECK(std::abs(fit.centroid - (begin + end) / 2) < 0.01);
    CHECK(std::abs(fit.purity - (end - begin)) < 0.02);
  }
}

TEST_CASE("in noise, refined values scatter about the truth by their stated errors") {
  constexpr int kSignals = 300;
  Random random(2);
  reference::Spectrum spectrum = random.noise_spectrum(500 * (kSignals + 1));
  std::vector<std::pair<double, double>> truths;
  std::vector<FourierCandidate> grid;
  for (int i = 1; i <= kSignals; ++i) {
    const auto [r, z] = truths.emplace_back(500.0 * i + random.uniform(), random.uniform(-50, 50));
    reference::add_signal(spectrum, r, z, 8.0);
    grid.push_back(on_grid(r, z, 1));
  }
  const std::vector<FourierCandidate> results = refined(spectrum, grid);
  double r_variance = 0.0;
  double z_variance = 0.0;
  double local_power = 0.0;
  for (int i = 0; i < kSignals; ++i) {
    const HarmonicFit& fit = results[i].fits.at(0);
    r_variance += std::pow((fit.r - truths[i].first) / fit.r_error(), 2) / kSignals;
    z_variance += std::pow((fit.z - truths[i].second) / fit.z_error(), 2) / kSignals;
    local_power += fit.local_power / kSignals;
  }
  // Each variance is uncertain by 8%.
  CHECK(std::abs(r_variance - 1.0) < 0.3);
  CHECK(std::abs(z_variance - 1.0) < 0.3);
  CHECK(std::abs(local_power - 1.0) < 0.05);
}

TEST_CASE("a candidate's refinement does not depend on the others, or on the threads") {
  Random random(3);
  const reference::Spectrum spectrum = random.noise_spectrum(20000);
  std::vector<FourierCandidate> grid;
  grid.reserve(4500);
  for (int i = 0; i < 4500; ++i) {
    grid.push_back(on_grid(random.uniform(0.5, 4999.0), random.uniform(-9.0, 9.0), 1 << (i % 3)));
  }
  const std::vector<FourierCandidate> together =
      refined(spectrum, grid, {.photons = {}, .threads = 3});
  for (const int i : {0, 2047, 2048, 4097, 4499}) {
    const FourierCandidate alone = refined(spectrum, {grid[i]}).at(0);
    CHECK(together[i].coherent_power == alone.coherent_power);
    CHECK(together[i].fits.back().r == alone.fits.back().r);
  }
}

TEST_CASE("refinement of nothing gives no power, and no NaN") {
  const FourierCandidate result = refined(reference::Spectrum(500), {on_grid(1.0, 2.0, 4)}).at(0);
  CHECK(result.coherent_power == 0.0);
  for (const HarmonicFit& fit : result.fits) {
    CHECK(fit.power == 0.0);
    CHECK(std::isfinite(fit.r + fit.z + fit.phase_rad + fit.centroid + fit.purity));
    CHECK(std::isinf(fit.r_error()));
  }
}

}  // namespace
}  // namespace stretto::test
