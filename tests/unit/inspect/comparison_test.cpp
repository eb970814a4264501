#include "stretto/inspect/comparison.hpp"

#include <doctest/doctest.h>

#include <cmath>
#include <limits>

#include "support/candidates.hpp"

namespace stretto::test {
namespace {

using Kind = Discrepancy::Kind;
using List = std::vector<FourierCandidate>;

constexpr Standard kBackends = Standard::across_backends;
constexpr Standard kPresto = Standard::against_presto;

SampleComparison compare(Domain domain, std::span<const float> a, std::span<const float> b) {
  SampleComparison comparison(domain);
  comparison.add(a.first(7), b.first(7));
  comparison.add(a.subspan(7), b.subspan(7));
  return comparison;
}

std::vector<float> ramp(float start, float step) {
  std::vector<float> values(10000);
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = start + step * static_cast<float>(i % 97);
  }
  return values;
}

FourierCandidate at(double r, double sigma, double z = 0.0) {
  FourierCandidate candidate = make_candidate(r, {30.0}, z);
  candidate.sigma = sigma;
  return candidate;
}

bool same(const List& a, const List& b, Standard standard) {
  return compare_lists(a, b, standard, 2.0).meets(standard);
}

std::vector<Kind> kinds(const List& a, const List& b, Standard standard) {
  std::vector<Kind> result;
  for (const Discrepancy& discrepancy : compare_lists(a, b, standard, 2.0).discrepancies) {
    result.push_back(discrepancy.kind);
  }
  return result;
}

/// Twenty candidates, moved by `shift` bins and with their sigmas scaled by `gain`.
List twenty(double shift, double gain) {
  List list;
  for (int i = 0; i < 20; ++i) {
    list.push_back(at(10007.0 + 101 * i + shift, gain * (30 - i)));
  }
  return list;
}

}  // namespace

TEST_CASE("sums of integers must be equal, even with padding") {
  std::vector<float> a = ramp(50000.0F, 1.0F);
  std::fill(a.begin() + 7000, a.end(), 50048.3F);
  std::vector<float> b = a;
  CHECK(compare(Domain::time, a, b).meets(Standard::identical));
  b[9000] = std::nextafter(b[9000], 0.0F);
  CHECK(compare(Domain::time, a, b).meets(kBackends));
  CHECK_FALSE(compare(Domain::time, a, b).meets(Standard::identical));
  b[500] += 1.0F;
  const SampleComparison comparison = compare(Domain::time, a, b);
  CHECK(comparison.relative_error(kBackends) < 1e-6);
  CHECK_FALSE(comparison.meets(kBackends));
  CHECK(comparison.differing() == 2);
  CHECK(comparison.first().position == 500);
  CHECK(comparison.largest().position == 500);
}

TEST_CASE("downsampled integers must be equal too, but not large floats or padding") {
  std::vector<float> a = ramp(131072.0F, 0.25F);
  std::fill(a.begin() + 7000, a.end(), 131080.0F);
  std::vector<float> b = a;
  std::fill(b.begin() + 7000, b.end(), 131080.0625F);
  CHECK(compare(Domain::time, a, b).meets(kBackends));
  b[500] += 0.25F;
  CHECK(compare(Domain::time, a, b).relative_error(kBackends) < 1e-6);
  CHECK_FALSE(compare(Domain::time, a, b).meets(kBackends));

  a = b = ramp(131072.0F, 0.37F);
  b[0] += 0.25F;
  CHECK(compare(Domain::time, a, b).meets(kBackends));
}

TEST_CASE("floats are compared by their relative error, which a NaN or bin 0 cannot hide") {
  std::vector<float> a = ramp(0.37F, 0.013F);
  std::vector<float> b = a;
  for (float& value : b) {
    value *= 1.000003F;
  }
  CHECK(compare(Domain::time, a, b).relative_error(kBackends) ==
        doctest::Approx(3e-6).scale(0).epsilon(0.02));
  CHECK_FALSE(compare(Domain::time, a, b).meets(kBackends));
  CHECK(compare(Domain::frequency, a, b).meets(kBackends));

  a[0] = b[0] = 1e9F;
  SUBCASE("another bin") {
    b[20] += 0.1F;
  }
  SUBCASE("bin 0") {
    b[0] *= 1.0001F;
  }
  SUBCASE("NaN in B") {
    b[20] = std::numeric_limits<float>::quiet_NaN();
  }
  SUBCASE("NaN in bin 0 of A") {
    a[0] = std::numeric_limits<float>::quiet_NaN();
  }
  CHECK_FALSE(compare(Domain::frequency, a, b).meets(kBackends));
}

TEST_CASE("PRESTO's spectra may carry the rounding of their mean, and no more") {
  std::vector<float> a = ramp(0.37F, 0.013F);
  a[0] = 1e6F;
  std::vector<float> b = a;
  b[1] += 0.06F;
  CHECK(compare(Domain::frequency, a, b).meets(kPresto));
  CHECK_FALSE(compare(Domain::frequency, a, b).meets(kBackends));
  b[1] += 0.2F;
  CHECK_FALSE(compare(Domain::frequency, a, b).meets(kPresto));
}

TEST_CASE("identical lists agree in every value and in order") {
  const List a = {at(1000, 9), at(3111, 9)};
  List b = a;
  CHECK(same(a, b, Standard::identical));
  CHECK_FALSE(same(a, {a[1], a[0]}, Standard::identical));
  b[1].fits[0].phase_rad += 1e-12;
  CHECK(kinds(a, b, Standard::identical) == std::vector{Kind::inexact});
  CHECK(same(a, b, kBackends));
  CHECK_FALSE(same({at(1000, 2.01)}, {}, Standard::identical));
}

TEST_CASE("across backends sigma may differ by 0.05 or 0.1%") {
  CHECK(same({at(1000, 9)}, {at(1000, 9.04)}, kBackends));
  CHECK(kinds({at(1000, 9)}, {at(1000, 9.06)}, kBackends) == std::vector{Kind::sigma});
  CHECK(same({at(1000, 200)}, {at(1000, 200.19)}, kBackends));
  CHECK_FALSE(same({at(1000, 200)}, {at(1000, 200.21)}, kBackends));
}

TEST_CASE("only a candidate at the threshold may be missing") {
  CHECK(kinds({at(1000, 2.04)}, {}, kBackends) == std::vector{Kind::at_threshold});
  CHECK(kinds({}, {at(1000, 2.06)}, kBackends) == std::vector{Kind::unmatched});
  CHECK(same({at(1000, 2.1)}, {}, kPresto));
  CHECK_FALSE(same({at(1000, 2.2)}, {}, kPresto));
}

TEST_CASE("a tie is one grid step, with the same sigma, and rare") {
  CHECK(kinds({at(1000, 9)}, {at(1000.5, 9, 2)}, kBackends) == std::vector{Kind::tie});
  CHECK(same({at(1000, 9)}, {at(1000.5, 9, 2)}, kBackends));
  CHECK_FALSE(same({at(1000, 9)}, {at(1001, 9)}, kBackends));
  CHECK_FALSE(same({at(1000, 9)}, {at(1000, 9, 4)}, kBackends));
  CHECK_FALSE(same({at(1000, 9)}, {at(1000.5, 9.2)}, kBackends));
  CHECK_FALSE(same(twenty(0.0, 1.0), twenty(0.5, 1.0), kBackends));
}

TEST_CASE("a tie may change which harmonics are removed") {
  const List a = {at(1000, 9), at(8004, 5)};
  CHECK(kinds(a, {at(1000.5, 9)}, kBackends) == std::vector{Kind::tie, Kind::displaced});
  CHECK_FALSE(same(a, {at(1000, 9)}, kBackends));
  CHECK_FALSE(same(a, {at(999.5, 9)}, kBackends));
}

TEST_CASE("against PRESTO, r is within 0.5, z within 2 and sigma within 6%, and no lower") {
  CHECK(same({at(1000, 10)}, {at(1000.5, 9.45, -2)}, kPresto));
  CHECK_FALSE(same({at(1000, 10)}, {at(1000, 10.65)}, kPresto));
  CHECK_FALSE(same({at(1000, 10)}, {at(1000.75, 10)}, kPresto));
  CHECK_FALSE(same({at(1000, 10)}, {at(1000, 10, 2.5)}, kPresto));
  CHECK(same(twenty(0.0, 1.0), twenty(0.5, 1.02), kPresto));
  CHECK_FALSE(same(twenty(0.0, 1.0), twenty(0.0, 0.98), kPresto));
  List scattered = twenty(0.0, 1.0);
  for (std::size_t i = 0; i < scattered.size(); ++i) {
    scattered[i].sigma *= i % 2 == 0 ? 0.945 : 1.025;
  }
  CHECK_FALSE(same(twenty(0.0, 1.0), scattered, kPresto));
  CHECK(same(twenty(0.0, 1.0), twenty(0.0, 0.9995), kPresto));
  const Agreement agreement = compare_lists(twenty(0, 1), twenty(0.5, 1.02), kPresto, 2).agreement;
  CHECK(agreement.pairs == 20);
  CHECK(agreement.largest_r_difference == 0.5);
  CHECK(agreement.mean_gain() == doctest::Approx(0.02));
}

}  // namespace stretto::test
