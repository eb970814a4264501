// Reduces the boxcars that cross the threshold to events, by PRESTO's rules.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "stretto/single_pulse/pulse_finder.hpp"

namespace stretto {

/// Crossings are first pruned among those of the same width as they arrive, and then all together.
class PulsePruner {
 public:
  /// The arguments must outlive the pruner.
  PulsePruner(const PulsePlan& plan, std::span<const BlockFit> fits) : plan_(plan), fits_(fits) {}

  /// Adds a batch from PulseFinder::find(). A crossing is skipped if its sample is not searched, or
  /// if its boxcar reaches into a gap.
  void add(std::span<const Crossing> crossings);

  /// Returns the surviving crossings, sorted by sample.
  /// A wide search leaves the last step to drop_overlapping(), and counts the original samples.
  std::vector<Crossing> finish() &&;

 private:
  bool is_searched(const Crossing& crossing);
  void close(std::vector<Crossing>& run);

  const PulsePlan& plan_;
  std::span<const BlockFit> fits_;
  // The block and stretch of the last crossing, cached because the next is usually in them too.
  Index block_ = 0;
  Range stretch_;
  // [width]: the latest crossings, each within reach of the one before.
  std::array<std::vector<Crossing>, kPulseWidths.size()> runs_;
  std::vector<Crossing> survivors_;
};

/// Keeps the `count` strongest, sorted by sample. The earlier wins a tie.
void keep_strongest(std::vector<Crossing>& crossings, Index count);

/// From the strongest down, drops each crossing that overlaps one that was kept, unless it
/// stands_out(). Unlike PRESTO's rule, a wide boxcar over a bright pulse then takes no weaker pulse
/// with it.
void drop_overlapping(std::vector<Crossing>& crossings);

}  // namespace stretto
