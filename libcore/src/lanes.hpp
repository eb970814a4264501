// Runs a pipeline's work on several lanes at once.
#pragma once

#include <functional>

#include "stretto/parallel.hpp"
#include "stretto/resources.hpp"

namespace stretto {

struct LaneContext {
  Lane& lane;
  int number;
  int threads;
  const FirstFailure& failure;

  /// Another lane has failed, so this one should take no more work.
  bool should_stop() const { return failure.happened(); }
};

/// Calls `work` on `lanes` threads, each with a new lane, and throws the first failure among them.
void run_lanes(const Resources& resources, int lanes,
               const std::function<void(const LaneContext&)>& work);

}  // namespace stretto
