// The one way in which the stages use threads.
#pragma once

#include <functional>

#include "stretto/base/types.hpp"

namespace stretto::cpu {

/// Calls work(item, thread) for each item under `count`, with thread under `threads`. Items are
/// handed out in ascending order. The first exception is thrown again once all have finished.
void parallel_items(int threads, Index count, const std::function<void(Index, int)>& work);

/// The same for consecutive pieces of `range`, each of `piece_size` indices but the last.
void parallel_pieces(int threads, Range range, Index piece_size,
                     const std::function<void(Range, int)>& work);

}  // namespace stretto::cpu
