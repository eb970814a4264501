// Joins the peaks that a PeakFinder takes from one layer after another.
#pragma once

#include <tuple>
#include <unordered_map>
#include <utility>
#include <vector>

#include "stretto/accel/accel_plan.hpp"
#include "stretto/accel/peak.hpp"

namespace stretto {

/// Of equal powers the lower half_bin is better, then the lower z_index, then the lower w_index.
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

  /// A layer offers at most one for each peak window and level.
  void offer(const Peak& peak);

  std::vector<Peak> take() && { return std::move(peaks_); }

 private:
  bool has_layers_;
  std::vector<Peak> peaks_;
  std::unordered_map<Index, Index> places_;  // In peaks_, by peak window and level
};

}  // namespace stretto
