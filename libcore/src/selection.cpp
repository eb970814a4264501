#include "stretto/selection.hpp"

#include <algorithm>
#include <bit>
#include <set>
#include <tuple>
#include <utility>

#include "stretto/significance.hpp"

namespace stretto {
namespace {

constexpr double kMergeBins = 15.0;
constexpr double kHarmonicBins = 1.5;

std::vector<double> harmonic_ratios() {
  std::vector<double> ratios = {3.0 / 2,  5.0 / 2,  2.0 / 3,  4.0 / 3,  5.0 / 3,  3.0 / 4,
                                5.0 / 4,  2.0 / 5,  3.0 / 5,  4.0 / 5,  5.0 / 6,  2.0 / 7,
                                3.0 / 7,  4.0 / 7,  3.0 / 8,  5.0 / 8,  2.0 / 9,  3.0 / 10,
                                2.0 / 11, 3.0 / 11, 2.0 / 13, 3.0 / 13, 2.0 / 15, 1.0};
  for (int k = 2; k <= 16; ++k) {
    ratios.push_back(k);
    ratios.push_back(1.0 / k);
  }
  return ratios;
}

double trials_of(const AccelPlan& plan, const Peak& peak) {
  return plan.trials[std::countr_zero(static_cast<unsigned>(peak.harmonics))];
}

/// Sigma falls as the false-alarm chance rises, and takes much longer to compute.
struct RankedPeak {
  double log_false_alarm;
  const Peak* peak;

  auto key() const {
    return std::tuple(log_false_alarm, -peak->power, peak->harmonics, peak->half_bin,
                      peak->z_index);
  }
};

}  // namespace

std::vector<Candidate> merge_peaks(const AccelPlan& plan, std::span<const Peak> peaks) {
  std::vector<RankedPeak> ranked;
  ranked.reserve(peaks.size());
  for (const Peak& peak : peaks) {
    ranked.push_back({log_false_alarm(peak.power, peak.harmonics, trials_of(plan, peak)), &peak});
  }
  std::sort(ranked.begin(), ranked.end(),
            [](const RankedPeak& a, const RankedPeak& b) { return a.key() < b.key(); });

  std::vector<Candidate> kept;
  std::set<double> taken;
  for (const RankedPeak& entry : ranked) {
    const Peak& peak = *entry.peak;
    const double r = 0.5 * static_cast<double>(peak.half_bin) / peak.harmonics;
    const auto neighbour = taken.upper_bound(r - kMergeBins);
    if (neighbour != taken.end() && *neighbour < r + kMergeBins) {
      continue;
    }
    taken.insert(neighbour, r);
    Candidate& candidate = kept.emplace_back();
    candidate.r = r;
    candidate.z = 2.0 * peak.z_index / peak.harmonics;
    candidate.harmonics = peak.harmonics;
    candidate.power = peak.power;
    candidate.sigma = sigma_of_power(peak.power, peak.harmonics, trials_of(plan, peak));
  }
  return kept;
}

std::vector<Candidate> remove_harmonics(std::span<const Candidate> candidates) {
  static const std::vector<double> ratios = harmonic_ratios();
  std::vector<std::pair<double, Index>> by_r;
  for (Index i = 0; i < std::ssize(candidates); ++i) {
    by_r.emplace_back(candidates[i].r, i);
  }
  std::sort(by_r.begin(), by_r.end());

  std::vector<Candidate> survivors;
  std::vector<bool> removed(candidates.size());
  for (Index i = 0; i < std::ssize(candidates); ++i) {
    if (removed[i]) {
      continue;
    }
    survivors.push_back(candidates[i]);
    for (const double ratio : ratios) {
      const double r = ratio * candidates[i].r;
      auto near = std::partition_point(by_r.begin(), by_r.end(), [r](const auto& entry) {
        return entry.first <= r - kHarmonicBins;
      });
      for (; near != by_r.end() && near->first < r + kHarmonicBins; ++near) {
        removed[near->second] = true;  // Those before i have had their turn already.
      }
    }
  }
  return survivors;
}

}  // namespace stretto
