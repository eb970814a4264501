// The inner loops of fast folding. A profile's row repeats its first bins after its last, so that a
// vector can be loaded from any bin.
#pragma once

#include <span>

#include "stretto/ffa/ffa_finder.hpp"

namespace stretto::cpu {

inline constexpr int kRepeatedBins = kMinFfaBins;

constexpr Index row_floats(int bins) {
  return bins + kRepeatedBins;
}

/// One coarse frequency of a band.
struct FfaJob {
  const FfaBand& band;
  int coarse;
  const float* sums;  ///< Decimated for the band.
  float* scratch;     ///< Aligned, with room for ffa_scratch_floats().
  /// [trial of the coarse frequency]: its best boxcar. An S/N below that of an earlier trial of the
  /// same cell may be left at 0.
  std::span<FfaPeak> peaks;
};

Index ffa_scratch_floats(const FfaBand& band);

void fold_and_score(const FfaJob& job);

}  // namespace stretto::cpu
