// Host memory that is counted, aligned for any vector and, when large, backed by huge pages.
#pragma once

#include <mutex>
#include <span>

#include "stretto/backend/backend.hpp"

namespace stretto::cpu {

/// The size in bytes of a cache line, and of the widest vector.
inline constexpr Index kAlignment = 64;

/// The stride, in elements, for rows of `count` elements. It is an odd number of cache lines, which
/// spreads a column over all cache sets.
constexpr Index odd_stride(Index count, Index element_bytes) {
  const Index line = kAlignment / element_bytes;
  return (ceil_div(count, line) | 1) * line;
}

/// Returns uninitialised memory that no MemoryLedger counts. Each page goes to the NUMA node of the
/// thread that first touches it. Throws DeviceError if the allocation fails.
Allocation allocate_aligned(Index bytes);

/// Faults in new memory, each page from one thread. Threads that fault on the same huge page each
/// zero a copy of it, so call this before many threads write to neighbouring addresses.
void touch_pages(std::span<std::byte> memory, int threads);

/// Counts the memory that a backend holds. Any thread may call it.
class MemoryLedger {
 public:
  Allocation allocate(Index bytes);
  /// Counts memory that a library holds for us, until the result is destroyed.
  Allocation reserve(Index bytes);
  Index take_peak_bytes();

 private:
  void change(Index bytes);

  std::mutex mutex_;
  Index held_bytes_ = 0;
  Index peak_bytes_ = 0;
};

/// Uninitialised elements of a trivial type.
template <class T>
class Array {
 public:
  Array() = default;
  Array(MemoryLedger& ledger, Index size) : memory_(ledger.allocate(bytes(size))), size_(size) {}

  static constexpr Index bytes(Index size) { return size * kBytes<T>; }

  T* data() const { return reinterpret_cast<T*>(memory_.get()); }
  Index size() const { return size_; }
  T& operator[](Index index) const { return data()[index]; }
  std::span<T> span() const { return {data(), static_cast<std::size_t>(size_)}; }

 private:
  Allocation memory_;
  Index size_ = 0;
};

/// The resources that a worker lends to its stages.
struct Context {
  MemoryLedger& ledger;
  int threads = 1;
};

/// An aligned array for each thread of a worker.
template <class T>
class PerThread {
 public:
  PerThread(const Context& context, Index size)
      : stride_(stride(size)), all_(context.ledger, context.threads * stride_) {}

  static constexpr Index bytes(int threads, Index size) {
    return Array<T>::bytes(threads * stride(size));
  }

  T* operator[](int thread) const { return all_.data() + thread * stride_; }

 private:
  static constexpr Index stride(Index size) { return round_up(size, kAlignment / alignof(T)); }

  Index stride_;
  Array<T> all_;
};

}  // namespace stretto::cpu
