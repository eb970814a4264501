// Queued work runs only when the host waits for it, which is the latest that a GPU may run it. Host
// code that reads a result or changes an input too early therefore always fails here.
#pragma once

#include <functional>

#include "cuda_runtime_api.h"

namespace emulator {

/// No two pieces of work ever run at once, whatever their streams.
void enqueue(cudaStream_t stream, std::function<void()> work);

}  // namespace emulator
