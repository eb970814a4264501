// Joins the peaks that a PeakFinder takes from one layer after another.
#pragma once

#include <unordered_map>
#include <utility>
#include <vector>

#include "stretto/accel_plan.hpp"
#include "stretto/candidate.hpp"

namespace stretto {

/// Keeps the best peak of each cell and stage, in whatever order they come. Of equal powers the
/// lower half_bin is best, then the lower z_index, and then the lower w_index.
class BestPeaks {
 public:
  explicit BestPeaks(const AccelPlan& plan) : has_layers_(plan.max_w_index() > 0) {}

  /// A layer offers at most one for each cell and stage.
  void offer(const Peak& peak);

  std::vector<Peak> take() && { return std::move(peaks_); }

 private:
  bool has_layers_;
  std::vector<Peak> peaks_;
  std::unordered_map<Index, Index> places_;  // In peaks_, by cell and stage
};

}  // namespace stretto
