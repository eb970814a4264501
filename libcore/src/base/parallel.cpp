#include "stretto/base/parallel.hpp"

#include <thread>
#include <vector>

namespace stretto {

void run_threads(int count, const std::function<void(int, const FirstFailure&)>& body) {
  FirstFailure failure;
  const auto run = [&](int i) { failure.guard([&] { body(i, failure); }); };
  {
    std::vector<std::jthread> others;
    for (int i = 1; i < count; ++i) {
      others.emplace_back(run, i);
    }
    run(0);
  }
  failure.rethrow();
}

void parallel_for(Index count, int threads, const std::function<void(Index)>& body) {
  FirstFailure failure;
#pragma omp parallel for num_threads(threads) schedule(dynamic) if (count > 1)
  for (Index i = 0; i < count; ++i) {
    failure.guard([&] { body(i); });
  }
  failure.rethrow();
}

}  // namespace stretto
