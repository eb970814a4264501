// Reduces the boxcars that cross the threshold to events, by PRESTO's rules.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "stretto/single_pulse/pulse_finder.hpp"

namespace stretto {

/// Crossings are pruned among those of their own width as they come, and then all together.
class PulsePruner {
 public:
  /// Both must outlive the pruner.
  PulsePruner(const PulsePlan& plan, std::span<const BlockFit> fits) : plan_(plan), fits_(fits) {}

  /// Takes a batch of PulseFinder::find(). A crossing is passed over if its sample is not searched,
  /// or its boxcar reaches into a break.
  void add(std::span<const Crossing> crossings);

  /// The survivors, by sample.
  std::vector<Crossing> finish() &&;

 private:
  bool is_searched(const Crossing& crossing);
  void close(std::vector<Crossing>& run);

  const PulsePlan& plan_;
  std::span<const BlockFit> fits_;
  // Where the last crossing lay, which is where the next is likely to.
  Index block_ = 0;
  Range stretch_;
  // [width]: the latest crossings, each within reach of the one before.
  std::array<std::vector<Crossing>, kPulseWidths.size()> runs_;
  std::vector<Crossing> survivors_;
};

/// Leaves the `count` strongest, in their order. The earlier wins a tie.
void keep_strongest(std::vector<Crossing>& crossings, Index count);

}  // namespace stretto
