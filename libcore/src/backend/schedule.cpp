#include "stretto/backend/schedule.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace stretto {
namespace {

/// On the CPU, workers together take at most this. Larger work keeps all threads busy by itself.
constexpr Index kHostWorkersBytes = 3 * kGibibyte / 2;
/// A few workers keep a GPU busy with long series. Short ones need more, and take less memory.
constexpr Index kFewSeriesWorkers = 4;
constexpr Index kManyWorkersBytes = 16 * kGibibyte;

/// The memory that several workers may take together.
Index shared_budget(const Resources& resources) {
  return resources.backend.info().is_host ? std::min(resources.memory_bytes, kHostWorkersBytes)
                                          : resources.memory_bytes;
}

}  // namespace

int max_statistics_workers(const Backend& backend) {
  return backend.info().is_host ? kRawDataWorkers : kShortStepWorkers;
}

int max_workers(const Resources& resources, Index limit) {
  const bool is_host = resources.backend.info().is_host;
  auto workers = static_cast<int>(std::clamp<Index>(limit, 1, resources.threads));
  while (is_host && resources.threads % workers != 0) {
    --workers;
  }
  return workers;
}

int fit_workers(const Resources& resources, Index limit, const WorkerBytes& worker_bytes) {
  int workers = max_workers(resources, limit);
  while (workers > 1 && workers * worker_bytes(threads_per_worker(resources, workers)) >
                            shared_budget(resources)) {
    workers = max_workers(resources, workers - 1);
  }
  return workers;
}

int useful_gpu_workers(Index items, Index worker_bytes) {
  const Index fitting = kManyWorkersBytes / std::max<Index>(worker_bytes, 1);
  return static_cast<int>(
      std::min(items, std::clamp<Index>(fitting, kFewSeriesWorkers, kMaxSeriesWorkers)));
}

int fit_series_workers(const Resources& resources, Index items, const WorkerBytes& worker_bytes) {
  const bool is_host = resources.backend.info().is_host;
  return fit_workers(resources, is_host ? items : useful_gpu_workers(items, worker_bytes(1)),
                     worker_bytes);
}

int threads_per_worker(const Resources& resources, int workers) {
  return std::max(1, resources.threads / workers);
}

void throw_too_large(const char* work, Index needed_bytes, Index budget_bytes) {
  const auto mebibytes = [](Index bytes) { return static_cast<double>(bytes) / kMebibyte; };
  throw DeviceError(fmt::format("{} needs {:.1f} MiB of memory, and the budget is {:.1f} MiB", work,
                                mebibytes(needed_bytes), mebibytes(budget_bytes)));
}

}  // namespace stretto
