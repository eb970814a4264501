#pragma once

#include <cuda_runtime_api.h>

#include <map>
#include <mutex>

#include "stretto/backend/backend.hpp"

namespace stretto::gpu {

/// Caches device or pinned allocations. Freeing one stalls every worker, so a released block is
/// kept for the next request of the same size, typically from the next pass or group of files. A
/// miss frees all cached blocks, so the pool never holds more than the peak in use.
///
/// Work that uses a block must finish before the block is released, except during stack unwinding.
class MemoryPool {
 public:
  using Acquire = cudaError_t (*)(void**, std::size_t);
  using Release = cudaError_t (*)(void*);

  /// `place` ends the sentence "cannot allocate 5 MiB ...".
  MemoryPool(Acquire acquire, Release release, const char* place)
      : acquire_(acquire), release_(release), place_(place) {}
  ~MemoryPool() { release_kept(); }

  Allocation allocate(Index bytes);
  Index take_peak_bytes();

 private:
  void release_kept();

  Acquire acquire_;
  Release release_;
  const char* place_;
  std::mutex mutex_;
  std::multimap<Index, void*> kept_;
  Index used_bytes_ = 0;
  Index peak_bytes_ = 0;
};

}  // namespace stretto::gpu
