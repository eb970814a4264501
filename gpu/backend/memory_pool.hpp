#pragma once

#include <cuda_runtime_api.h>

#include <map>
#include <mutex>

#include "stretto/backend/backend.hpp"

namespace stretto::gpu {

/// Caches device or pinned allocations. Freeing one stalls every worker, so a released block is
/// kept for a later request, typically from the next pass or group of files.
///
/// Work that uses a block must finish before the block is released, except during stack unwinding.
class MemoryPool {
 public:
  using Acquire = cudaError_t (*)(void**, std::size_t);
  using Release = cudaError_t (*)(void*);

  enum class Reuse {
    /// Only for the same size. A miss frees all kept blocks, so the pool never holds more than the
    /// peak in use.
    exact,
    /// For any size from half its own, and it is never freed. For small blocks that are slow to
    /// get.
    loose,
  };

  /// `place` ends the sentence "cannot allocate 5 MiB ...".
  MemoryPool(Acquire acquire, Release release, Reuse reuse, const char* place)
      : acquire_(acquire), release_(release), reuse_(reuse), place_(place) {}
  ~MemoryPool() { release_kept(); }

  Allocation allocate(Index bytes);
  Index take_peak_bytes();

 private:
  void release_kept();

  Acquire acquire_;
  Release release_;
  Reuse reuse_;
  const char* place_;
  std::mutex mutex_;
  std::multimap<Index, void*> kept_;
  Index used_bytes_ = 0;
  Index peak_bytes_ = 0;
};

}  // namespace stretto::gpu
