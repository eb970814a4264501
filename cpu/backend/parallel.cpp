#include "backend/parallel.hpp"

#include <omp.h>

#include "stretto/base/parallel.hpp"

namespace stretto::cpu {

void parallel_items(int threads, Index count, const std::function<void(Index, int)>& work) {
  if (threads == 1 || count <= 1) {
    for (Index item = 0; item < count; ++item) {
      work(item, 0);
    }
    return;
  }
  parallel_for(count, threads, [&](Index item) { work(item, omp_get_thread_num()); });
}

void parallel_pieces(int threads, Range range, Index piece_size,
                     const std::function<void(Range, int)>& work) {
  const Index pieces = range.empty() ? 0 : ceil_div(range.size(), piece_size);
  parallel_items(threads, pieces, [&](Index piece, int thread) {
    const Index begin = range.begin + piece * piece_size;
    work(intersect({begin, begin + piece_size}, range), thread);
  });
}

}  // namespace stretto::cpu
