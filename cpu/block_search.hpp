// From bounds on the powers to the exact peaks.
#pragma once

#include "exact_powers.hpp"
#include "harmonic_sums.hpp"
#include "stretto/best_peaks.hpp"

namespace stretto::cpu {

/// One thread's search of blocks of cells. Bounds only rule points out: every power that is
/// reported or compared comes from ExactPowers, so no peak depends on how the plane was made.
class alignas(kAlignment) BlockSearch {
 public:
  BlockSearch(MemoryLedger& ledger, const AccelPlan& plan, const HarmonicTerms& terms,
              const BoundPlane& plane);

  static Index bytes(const HarmonicTerms& terms);

  /// Begins on another spectrum.
  void start(std::span<const Complex> normalised);
  /// Searches those cells of a block that are in `cells`, which the plane holds, in one layer.
  void run(Index block, Range cells, int w_index);
  /// Hands over all that were found since the last call.
  void deliver(BestPeaks& best);

 private:
  void search_cell(Index cell, unsigned flagged_stages);
  Peak find_best(Index cell, int stage, float highest);
  float bound_of(int index, int term) const;
  void try_point(Index cell, int index, int leading_term, Peak& best);

  const AccelPlan& plan_;
  const HarmonicTerms& terms_;
  const BoundPlane& plane_;
  std::vector<std::uint8_t> limits_;  // [stage]
  ExactPowers exact_;
  Array<std::uint8_t> gathered_;  // [gathered row][half bin of the block]
  Array<float> bounds_;           // [gathered row][half bin of the cell]
  Array<float> sums_;             // [z_index + max_z_index][half bin of the cell]
  Array<std::int32_t> listed_;    // Indices into sums_
  int w_index_ = 0;               // Of the block in hand
  std::vector<Peak> peaks_;
};

}  // namespace stretto::cpu
