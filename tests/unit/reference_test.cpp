// Checks the reference's shortcuts against the plainest forms of its formulas.
#include <doctest/doctest.h>

#include "reference/accel/response.hpp"
#include "reference/spectrum/fourier.hpp"
#include "support/random.hpp"

namespace stretto::test {
namespace {

TEST_CASE("the reference's transform is the direct sum") {
  for (const int count : {1, 2, 97, 360, 1001}) {
    const reference::Spectrum values = Random(count).noise_spectrum(count);
    const reference::Spectrum result = reference::dft(values);
    for (int k = 0; k < count; k += 7) {
      reference::Complex sum = 0.0;
      for (int n = 0; n < count; ++n) {
        sum += values[n] * reference::phasor(-static_cast<double>(k * n) / count);
      }
      CHECK(std::abs(result[k] - sum) < 1e-10);
    }
  }
}

TEST_CASE("the reference's response is a sinc without drift, and a chirp's transform with it") {
  for (const double q : {0.5, -3.25, 100.1}) {
    const double x = std::numbers::pi * q;
    CHECK(std::abs(reference::response(q, 0.0) - std::polar(1.0, x) * std::sin(x) / x) < 1e-12);
  }

  // The midpoint rule's error falls as the square of the number of points.
  constexpr int kCount = 1 << 15;
  constexpr double kR = 150.3;
  constexpr double kZ = -87.0;
  reference::Spectrum chirp;
  for (int n = 0; n < kCount; ++n) {
    const double u = (n + 0.5) / kCount;
    chirp.push_back(reference::phasor(kR * u + kZ * (u * u - u) / 2) / double{kCount});
  }
  const reference::Spectrum transformed = reference::dft(chirp);
  reference::Spectrum injected(300);
  reference::add_signal(injected, kR, kZ, 1.0);
  for (int k = 1; k < 300; ++k) {
    const reference::Complex expected = transformed[k] * reference::phasor(-0.5 * k / kCount);
    CHECK(std::abs(reference::response(kR - k, kZ) - expected) < 1e-6);
    CHECK(std::abs(injected[k] - expected) < 1e-6);
  }
}

TEST_CASE("the reference's amplitude is the sum over its plain response") {
  const reference::Spectrum spectrum = Random(1).noise_spectrum(1500);
  for (const int z : {0, 2, -20, 198, -600}) {
    for (const int half_bin : {3, 1500, 1501, 2998}) {
      const double r = half_bin / 2.0;
      reference::Complex sum = 0.0;
      for (int k = 0; k < 1500; ++k) {
        if (-reference::half_width(z) <= k - r && k - r < reference::half_width(z)) {
          sum += spectrum[k] * std::conj(reference::response(r - k, z));
        }
      }
      CHECK(std::abs(reference::amplitude(spectrum, half_bin, z) - sum) < 1e-8);
    }
  }
}

}  // namespace
}  // namespace stretto::test
