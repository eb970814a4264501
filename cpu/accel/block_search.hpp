// Finds the exact peaks, using upper bounds on the powers to skip most points.
#pragma once

#include "accel/exact_powers.hpp"
#include "accel/harmonic_sums.hpp"
#include "stretto/accel/best_peaks.hpp"

namespace stretto::cpu {

/// Searches blocks of peak windows on one thread. Bounds only rule points out: every power that is
/// reported or compared comes from ExactPowers, so no peak depends on how the plane was computed.
class alignas(kAlignment) BlockSearch {
 public:
  BlockSearch(MemoryLedger& ledger, const AccelPlan& plan, const HarmonicTerms& terms,
              const PowerUpperBounds& plane);

  static Index bytes(const HarmonicTerms& terms);

  /// Starts the search of a new spectrum.
  void start(std::span<const Complex> normalised);
  /// Searches the part of `block` that is in `windows`, at one w. The plane must hold `windows`.
  void run(Index block, Range windows, int w_index);
  /// Moves the peaks found since the last call into `best`.
  void deliver(BestPeaks& best);

 private:
  void search_window(Index window, unsigned flagged_levels);
  Peak find_best(Index window, int level, float highest);
  float bound_of(int index, int term) const;
  void try_point(Index window, int index, int leading_term, Peak& best);

  const AccelPlan& plan_;
  const HarmonicTerms& terms_;
  const PowerUpperBounds& plane_;
  std::vector<std::uint8_t> limits_;  // [level]
  ExactPowers exact_;
  Array<std::uint8_t> gathered_;  // [gathered row][half bin of the block]
  Array<float> bounds_;           // [gathered row][half bin of the window]
  Array<float> sums_;             // [z_index + max_z_index][half bin of the window]
  Array<std::int32_t> listed_;    // Indices into sums_
  int w_index_ = 0;               // The w of the current block
  std::vector<Peak> peaks_;
};

}  // namespace stretto::cpu
