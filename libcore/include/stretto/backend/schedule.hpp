// How work is cut up to fit a budget. A schedule is a pure function of the plan, the backend's
// footprints and the resources. It changes the time taken, and never the result.
#pragma once

#include <functional>

#include "stretto/backend/resources.hpp"

namespace stretto {

/// Copying on the host limits how fast raw data are read, so a GPU needs this many workers.
inline constexpr int kRawDataWorkers = 8;
/// Folds and statistics take raw data in steps so short that a GPU needs more workers still.
inline constexpr int kShortStepWorkers = 16;
/// Short series leave a GPU waiting for the host, so it takes up to this many workers for them.
inline constexpr int kMaxSeriesWorkers = 12;

/// The most workers for a pipeline that gathers statistics from the raw data.
int max_statistics_workers(const Backend& backend);

/// The device memory that one worker takes if it has `threads` host threads.
using WorkerBytes = std::function<Index(int threads)>;

/// The most workers worth running, up to `limit`. On the CPU backend, it divides the thread count.
int max_workers(const Resources& resources, Index limit);

/// Like max_workers(), but reduced until the workers fit the memory budget. It is at least 1.
int fit_workers(const Resources& resources, Index limit, const WorkerBytes& worker_bytes);

/// The workers that keep a GPU busy with `items` series or spectra, if each needs so much memory.
int useful_gpu_workers(Index items, Index worker_bytes);

/// fit_workers(), for a pipeline that takes `items` series or spectra one by one.
int fit_series_workers(const Resources& resources, Index items, const WorkerBytes& worker_bytes);

/// The host threads are shared evenly among workers.
int threads_per_worker(const Resources& resources, int workers);

/// Throws the DeviceError for work that does not fit however it is cut.
[[noreturn]] void throw_too_large(const char* work, Index needed_bytes, Index budget_bytes);

}  // namespace stretto
