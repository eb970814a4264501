// Runs a pipeline's work on several workers at once.
#pragma once

#include <functional>

#include "stretto/backend/schedule.hpp"
#include "stretto/base/parallel.hpp"

namespace stretto {

struct WorkerContext {
  Worker& worker;
  int number;
  int threads;
  const FirstFailure& failure;

  /// Another worker has failed, so this one should take no more work.
  bool should_stop() const { return failure.happened(); }
};

/// Calls `work` on `workers` threads, each with a new Worker, and rethrows the first failure.
inline void run_workers(const Resources& resources, int workers,
                        const std::function<void(const WorkerContext&)>& work) {
  const int threads = threads_per_worker(resources, workers);
  run_threads(workers, [&](int number, const FirstFailure& failure) {
    const std::unique_ptr<Worker> worker = resources.backend.make_worker(threads);
    work({*worker, number, threads, failure});
  });
}

}  // namespace stretto
