// Runs a pipeline's work on several workers at once.
#pragma once

#include <functional>

#include "stretto/backend/resources.hpp"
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

/// Calls `work` on `workers` threads, each with a new worker, and throws the first failure among
/// them.
void run_workers(const Resources& resources, int workers,
                 const std::function<void(const WorkerContext&)>& work);

}  // namespace stretto
