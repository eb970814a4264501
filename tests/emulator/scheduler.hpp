#pragma once

#include "emulator/threads.hpp"

namespace emulator {

/// Runs a kernel's blocks one after another. Only one host thread may call this at a time.
void run_kernel(const Kernel& kernel, std::size_t most_shared_bytes);

}  // namespace emulator
