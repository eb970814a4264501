// Parallel loops. Stages use threads only through these.
#pragma once

#include <functional>

#include "stretto/base/types.hpp"

namespace stretto::cpu {

/// Calls work(item, thread) for each item < count, with thread < threads. Items are handed out in
/// ascending order. The first exception is rethrown once all threads have finished.
void parallel_items(int threads, Index count, const std::function<void(Index, int)>& work);

/// The same for consecutive pieces of `range`, of `piece_size` indices. The last may be shorter.
void parallel_pieces(int threads, Range range, Index piece_size,
                     const std::function<void(Range, int)>& work);

}  // namespace stretto::cpu
