#pragma once

#include <cuda_runtime_api.h>

#include <map>
#include <mutex>

#include "stretto/backend/backend.hpp"

namespace stretto::gpu {

/// Memory of one kind. Freeing it stalls every worker, so a block that is given back is kept for
/// the next request of its size, as the next pass or group of files makes. A request that finds
/// none frees all that are kept, so the pool never holds more than was once in use.
///
/// No work that uses a block may still be queued when it is given back, unless by an exception.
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
