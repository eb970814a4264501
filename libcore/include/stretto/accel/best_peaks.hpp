// Combines the peaks that a PeakFinder finds in the layers (values of w) of a jerk search.
#pragma once

#include <tuple>
#include <unordered_map>
#include <utility>
#include <vector>

#include "stretto/accel/accel_plan.hpp"
#include "stretto/accel/peak.hpp"

namespace stretto {

/// Higher power is better. Ties go to the lower half_bin, then z_index, then w_index.
inline bool is_better(const Peak& peak, const Peak& other) {
  if (peak.power != other.power) {
    return peak.power > other.power;
  }
  return std::tie(peak.half_bin, peak.z_index, peak.w_index) <
         std::tie(other.half_bin, other.z_index, other.w_index);
}

/// Keeps the best peak of each peak window and level, in whatever order they come.
class BestPeaks {
 public:
  explicit BestPeaks(const AccelPlan& plan) : has_layers_(plan.max_w_index() > 0) {}

  /// A layer offers at most one peak for each peak window and level.
  void offer(const Peak& peak) {
    if (has_layers_) {
      const Index key = peak.half_bin / kPeakWindowHalfBins * kMaxHarmonics + peak.harmonics - 1;
      if (const auto [entry, is_new] = indices_.try_emplace(key, std::ssize(peaks_)); !is_new) {
        if (Peak& kept = peaks_[entry->second]; is_better(peak, kept)) {
          kept = peak;
        }
        return;
      }
    }
    peaks_.push_back(peak);
  }

  std::vector<Peak> take() && { return std::move(peaks_); }

 private:
  bool has_layers_;
  std::vector<Peak> peaks_;
  std::unordered_map<Index, Index> indices_;  // Into peaks_, by peak window and level.
};

}  // namespace stretto
