#include "backend/memory_pool.hpp"

#include <algorithm>
#include <exception>
#include <string>
#include <utility>

#include "backend/device.hpp"

namespace stretto::gpu {

Allocation MemoryPool::allocate(Index bytes) {
  const std::lock_guard lock(mutex_);
  void* memory = nullptr;
  if (const auto kept = kept_.lower_bound(bytes);
      kept != kept_.end() && kept->first <= (reuse_ == Reuse::loose ? 2 * bytes : bytes)) {
    bytes = kept->first;
    memory = kept_.extract(kept).mapped();
  } else {
    if (reuse_ == Reuse::exact) {
      release_kept();
    }
    const std::string action =
        "allocate " + std::to_string(ceil_div(bytes, kMebibyte)) + " MiB " + place_;
    check(acquire_(&memory, std::max<Index>(bytes, 1)), action.c_str());
  }
  used_bytes_ += bytes;
  peak_bytes_ = std::max(peak_bytes_, used_bytes_);
  return {static_cast<std::byte*>(memory), [this, bytes](std::byte* block) {
            if (std::uncaught_exceptions() > 0) {
              cudaDeviceSynchronize();  // A stage that throws may leave work queued.
            }
            const std::lock_guard relock(mutex_);
            kept_.emplace(bytes, block);
            used_bytes_ -= bytes;
          }};
}

Index MemoryPool::take_peak_bytes() {
  const std::lock_guard lock(mutex_);
  return std::exchange(peak_bytes_, used_bytes_);
}

void MemoryPool::release_kept() {
  // Errors are ignored: freeing fails only after an earlier error, which was already reported.
  for (const auto& [bytes, block] : kept_) {
    release_(block);
  }
  kept_.clear();
}

}  // namespace stretto::gpu
