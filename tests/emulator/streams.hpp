// Work waits in its stream until the host waits for it, which is as late as a GPU may do it. A host
// that reads a result too soon, or changes an input too soon, therefore always goes wrong.
#pragma once

#include <functional>

#include "cuda_runtime_api.h"

namespace emulator {

/// No two pieces of work ever run at once, whatever their streams.
void enqueue(cudaStream_t stream, std::function<void()> work);

}  // namespace emulator
