#include "backend/workers.hpp"

#include "stretto/backend/schedule.hpp"

namespace stretto {

void run_workers(const Resources& resources, int workers,
                 const std::function<void(const WorkerContext&)>& work) {
  const int threads = threads_per_worker(resources, workers);
  run_threads(workers, [&](int number, const FirstFailure& failure) {
    const std::unique_ptr<Worker> worker = resources.backend.make_worker(threads);
    work({*worker, number, threads, failure});
  });
}

}  // namespace stretto
