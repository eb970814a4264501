// The kernel that folds a series, merges its profiles, and tries boxcars on them.
#pragma once

#include <span>

#include "backend/argmax_key.cuh"
#include "stretto/ffa/ffa_plan.hpp"

namespace stretto::gpu {

/// The merges that one launch makes. The parts that they join into one segment, at one frequency,
/// are a set.
struct FfaMerges {
  /// Takes the first of `radices_left`, and the second too if a block can hold such a set.
  FfaMerges(const FfaGrid& band_grid, std::span<const int> radices_left);

  constexpr int count() const { return second_radix > 1 ? 2 : 1; }
  constexpr int parts() const { return first_radix * second_radix; }

  FfaGrid grid;
  int first_radix;
  int second_radix = 1;
};

/// Profiles are [frequency][segment], from the batch's first coarse frequency. Only the kernel
/// knows the order of their bins.
struct FfaBatch {
  Index sets;
  int segments;  ///< After the merges.
  int first_coarse;
  Index first_trial;  ///< Counted from the band's.
  const float* sums;  ///< The first merges fold these, in place of reading `from`.
  const float* from;
  float* to;
  ArgmaxKey* cells;  ///< The last merges raise these, in place of writing `to`.
};

/// Queues the work.
void merge_profiles(const Stream& stream, const FfaMerges& merges, const FfaBatch& batch);

}  // namespace stretto::gpu
