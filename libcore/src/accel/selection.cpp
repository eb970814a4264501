// Interference can give hundreds of thousands of peaks, so they are not sorted: only the best of
// each stretch of bins is ranked at a time.
#include "stretto/accel/selection.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <queue>
#include <tuple>
#include <unordered_map>

#include "stretto/accel/resample_plan.hpp"
#include "stretto/base/significance.hpp"

namespace stretto {
namespace {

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

double fundamental_r(const Peak& peak) {
  return 0.5 * static_cast<double>(peak.half_bin) / peak.harmonics;
}

/// Better peaks sort first. Sigma would give the same order, but takes longer to compute.
struct RankedPeak {
  double log_false_alarm;
  const Peak* peak;

  auto key() const {
    return std::tuple(log_false_alarm, -peak->power, peak->harmonics, peak->half_bin, peak->z_index,
                      peak->w_index);
  }
  friend bool operator<(const RankedPeak& a, const RankedPeak& b) { return a.key() < b.key(); }
};

/// Groups the peaks by fundamental into stretches as wide as the distance to merge. A stretch keeps
/// at most one peak, and only the peaks kept in the two neighbouring stretches can be too close to
/// it.
class PeakMerger {
 public:
  PeakMerger(const AccelPlan& plan, std::span<const Peak> peaks, double bins) : bins_(bins) {
    for (const Peak& peak : peaks) {
      all_[number_of(peak)].waiting.push_back(
          {log_false_alarm(peak.power, peak.harmonics, trials_of(plan, peak)), &peak});
    }
    for (const auto& [number, stretch] : all_) {
      offer_best(stretch);
    }
  }

  /// Keeps and returns the best peak that is clear of all those kept so far, or null if none is.
  const Peak* keep_next() {
    while (!offers_.empty()) {
      const Peak* peak = offers_.top().peak;
      offers_.pop();
      const Index number = number_of(*peak);
      Stretch& stretch = all_[number];
      const auto is_near = [this, below = kept_r(number - 1),
                            above = kept_r(number + 1)](const RankedPeak& one) {
        const double r = fundamental_r(*one.peak);
        return r - below < bins_ || above - r < bins_;
      };
      if (!is_near({0.0, peak})) {
        stretch.kept_r = fundamental_r(*peak);
        return peak;
      }
      std::erase_if(stretch.waiting, is_near);
      offer_best(stretch);
    }
    return nullptr;
  }

 private:
  struct Stretch {
    std::vector<RankedPeak> waiting;
    double kept_r = kNone;
  };
  struct Worse {
    bool operator()(const RankedPeak& a, const RankedPeak& b) const { return b < a; }
  };

  static constexpr double kNone = std::numeric_limits<double>::quiet_NaN();  // Never near a peak.

  Index number_of(const Peak& peak) const {
    return static_cast<Index>(fundamental_r(peak) / bins_);
  }

  double kept_r(Index number) const {
    const auto found = all_.find(number);
    return found == all_.end() ? kNone : found->second.kept_r;
  }

  void offer_best(const Stretch& stretch) {
    if (!stretch.waiting.empty()) {
      offers_.push(*std::min_element(stretch.waiting.begin(), stretch.waiting.end()));
    }
  }

  double bins_;
  std::unordered_map<Index, Stretch> all_;
  std::priority_queue<RankedPeak, std::vector<RankedPeak>, Worse> offers_;
};

/// Returns the sorted index pairs (candidate, later candidate that is its harmonic).
std::vector<std::pair<Index, Index>> find_harmonics(std::span<const FourierCandidate> candidates) {
  std::vector<std::pair<double, Index>> by_r;
  by_r.reserve(candidates.size());
  for (Index i = 0; i < std::ssize(candidates); ++i) {
    by_r.emplace_back(candidates[i].r, i);
  }
  std::sort(by_r.begin(), by_r.end());

  std::vector<std::pair<Index, Index>> pairs;
  for (const double ratio : harmonic_ratios()) {
    auto first = by_r.begin();
    for (const auto& [r, i] : by_r) {
      while (first != by_r.end() && first->first <= ratio * r - kHarmonicBins) {
        ++first;
      }
      for (auto near = first; near != by_r.end() && near->first < ratio * r + kHarmonicBins;
           ++near) {
        if (near->second > i) {
          pairs.emplace_back(i, near->second);
        }
      }
    }
  }
  std::sort(pairs.begin(), pairs.end());
  return pairs;
}

}  // namespace

std::vector<FourierCandidate> merge_peaks(const AccelPlan& plan, std::span<const Peak> peaks,
                                          double bins) {
  PeakMerger merger(plan, peaks, bins);
  std::vector<FourierCandidate> kept;
  while (const Peak* peak = merger.keep_next()) {
    FourierCandidate& candidate = kept.emplace_back();
    candidate.r = fundamental_r(*peak);
    if (plan.settings.resamples()) {
      ResamplePlan{plan}.add_motion(peak->z_index, candidate);
    } else {
      candidate.z = 2.0 * peak->z_index / peak->harmonics;
      candidate.w = static_cast<double>(kWStep * peak->w_index) / peak->harmonics;
    }
    candidate.harmonics = peak->harmonics;
    candidate.power = peak->power;
    candidate.sigma = sigma_of_power(peak->power, peak->harmonics, trials_of(plan, *peak));
  }
  return kept;
}

std::vector<FourierCandidate> remove_harmonics(std::span<const FourierCandidate> candidates) {
  std::vector<bool> removed(candidates.size());
  for (const auto& [stronger, weaker] : find_harmonics(candidates)) {
    removed[weaker] = removed[weaker] || !removed[stronger];
  }
  std::vector<FourierCandidate> survivors;
  for (Index i = 0; i < std::ssize(candidates); ++i) {
    if (!removed[i]) {
      survivors.push_back(candidates[i]);
    }
  }
  return survivors;
}

}  // namespace stretto
