#include "stretto/parallel.hpp"

namespace stretto {

void parallel_for(Index count, int threads, const std::function<void(Index)>& body) {
  FirstFailure failure;
#pragma omp parallel for num_threads(threads) schedule(dynamic) if (count > 1)
  for (Index i = 0; i < count; ++i) {
    failure.guard([&] { body(i); });
  }
  failure.rethrow();
}

}  // namespace stretto
