// Asynchronous copies to shared memory.
#pragma once

#include "emulator/threads.hpp"

inline void __pipeline_memcpy_async(void* to, const void* from, std::size_t bytes,
                                    std::size_t zero_bytes = 0) {
  emulator::start_copy(to, from, bytes, zero_bytes);
}

inline void __pipeline_commit() {
  emulator::commit_copies();
}

inline void __pipeline_wait_prior(std::size_t batches_left) {
  emulator::finish_copies(batches_left);
}
