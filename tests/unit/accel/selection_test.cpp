#include "stretto/accel/selection.hpp"

#include <doctest/doctest.h>

#include <algorithm>

#include "reference/base/significance.hpp"
#include "support/random.hpp"

namespace stretto::test {
namespace {

AccelPlan plan_with_trials() {
  AccelPlan plan;
  plan.trials = {32e5, 16e5, 8e5, 4e5, 2e5, 1e5};
  return plan;
}

std::vector<double> positions(const std::vector<FourierCandidate>& candidates) {
  std::vector<double> rs;
  rs.reserve(candidates.size());
  for (const FourierCandidate& candidate : candidates) {
    rs.push_back(candidate.r);
  }
  return rs;
}

std::vector<FourierCandidate> at_positions(const std::vector<double>& rs) {
  std::vector<FourierCandidate> candidates(rs.size());
  for (std::size_t i = 0; i < rs.size(); ++i) {
    candidates[i].r = rs[i];
  }
  return candidates;
}

/// Repeatedly takes the most significant peak and removes its neighbours.
std::vector<FourierCandidate> merge_by_brute_force(const std::vector<Peak>& peaks) {
  std::vector<FourierCandidate> left;
  for (const Peak& peak : peaks) {
    FourierCandidate& candidate = left.emplace_back();
    candidate.r = static_cast<double>(peak.half_bin) / (2 * peak.harmonics);
    candidate.z = 2.0 * peak.z_index / peak.harmonics;
    candidate.harmonics = peak.harmonics;
    candidate.power = peak.power;
    candidate.sigma = reference::sigma_of_power(peak.power, peak.harmonics, 32e5 / peak.harmonics);
  }
  std::vector<FourierCandidate> kept;
  while (!left.empty()) {
    kept.push_back(std::ranges::max(left, {}, &FourierCandidate::sigma));
    std::erase_if(left, [&](const FourierCandidate& other) {
      return std::abs(other.r - kept.back().r) < 15;
    });
  }
  return kept;
}

bool is_harmonic(double r, double of) {
  std::vector<std::pair<int, int>> ratios = {{3, 2},  {5, 2},  {2, 3},  {4, 3},  {5, 3}, {3, 4},
                                             {5, 4},  {2, 5},  {3, 5},  {4, 5},  {5, 6}, {2, 7},
                                             {3, 7},  {4, 7},  {3, 8},  {5, 8},  {2, 9}, {3, 10},
                                             {2, 11}, {3, 11}, {2, 13}, {3, 13}, {2, 15}};
  for (int k = 1; k <= 16; ++k) {
    ratios.insert(ratios.end(), {{k, 1}, {1, k}});
  }
  return std::ranges::any_of(ratios, [&](const auto& ratio) {
    return std::abs(r - of * ratio.first / ratio.second) < 1.5;
  });
}

TEST_CASE("merging agrees with brute force, in crowds and beyond bin 2^31") {
  Random random(1);
  for (int trial = 0; trial < 20; ++trial) {
    const Index first_bin = trial % 2 == 0 ? 1 : Index{1} << 33;
    std::vector<Peak> peaks(random.integer(0, 400));
    for (Peak& peak : peaks) {
      peak.harmonics = 1 << random.integer(0, 5);
      peak.half_bin = 2 * first_bin * peak.harmonics + random.integer(0, 3000 * peak.harmonics);
      peak.z_index = static_cast<int>(random.integer(-100, 100));
      peak.power =
          static_cast<float>(20.0 + 2.0 * peak.harmonics + std::pow(3e3, random.uniform()));
    }
    const std::vector<FourierCandidate> expected = merge_by_brute_force(peaks);
    const std::vector<FourierCandidate> merged = merge_peaks(plan_with_trials(), peaks);
    REQUIRE(positions(merged) == positions(expected));
    for (std::size_t i = 0; i < merged.size(); ++i) {
      CHECK(merged[i].z == expected[i].z);
      CHECK(merged[i].harmonics == expected[i].harmonics);
      CHECK(merged[i].power == expected[i].power);
      CHECK(merged[i].sigma == doctest::Approx(expected[i].sigma).epsilon(1e-9));
    }
  }
}

TEST_CASE("merging keeps peaks 15 bins apart, and settles ties the same way in any order") {
  std::vector<Peak> peaks = {{200, 0, 1, 50.0F},
                             {229, 0, 1, 50.0F},
                             {230, 3, 1, 50.0F},
                             {230, -3, 1, 50.0F},
                             {170, 0, 1, 40.0F}};
  const auto order = [](const Peak& peak) { return std::pair(peak.half_bin, peak.z_index); };
  std::ranges::sort(peaks, {}, order);
  do {
    const std::vector<FourierCandidate> merged = merge_peaks(plan_with_trials(), peaks);
    REQUIRE(positions(merged) == std::vector{100.0, 115.0, 85.0});
    CHECK(merged[1].z == -6.0);
  } while (std::ranges::next_permutation(peaks, {}, order).found);
}

TEST_CASE("harmonic removal agrees with brute force") {
  Random random(2);
  for (int trial = 0; trial < 20; ++trial) {
    std::vector<double> rs(random.integer(0, 200));
    std::ranges::generate(rs, [&] { return random.uniform(1.0, 300.0 * (1 + trial * trial)); });
    std::vector<double> expected;
    for (const double r : rs) {
      if (std::ranges::none_of(expected,
                               [&](double survivor) { return is_harmonic(r, survivor); })) {
        expected.push_back(r);
      }
    }
    CHECK(positions(remove_harmonics(at_positions(rs))) == expected);
  }
}

TEST_CASE("a candidate that is removed as a harmonic removes no others") {
  // 256000 is 16 times 16000, but not a simple ratio of 1000. 2001.5 is just outside the tolerance.
  CHECK(positions(remove_harmonics(at_positions({1000, 16000, 256000, 2001.5, 1498.75}))) ==
        std::vector<double>{1000, 256000, 2001.5});
}

}  // namespace
}  // namespace stretto::test
