// Host memory that is counted, aligned for any vector and, when large, backed by huge pages.
#pragma once

#include <mutex>
#include <span>

#include "stretto/backend/backend.hpp"

namespace stretto::cpu {

/// That of a cache line and of the widest vector.
inline constexpr Index kAlignment = 64;

/// The elements from one row to the next, for rows of `count`. An odd number of cache lines spreads
/// a column over all the cache's sets.
constexpr Index odd_stride(Index count, Index element_bytes) {
  const Index line = kAlignment / element_bytes;
  return (ceil_div(count, line) | 1) * line;
}

/// Uninitialised and not counted. Its pages belong to the thread that first touches them.
/// Throws DeviceError if the system refuses.
Allocation allocate_aligned(Index bytes);

/// Maps fresh memory, each page from one thread. Threads that meet on an unmapped huge page all
/// clear a copy of it, so do this first where many will write side by side.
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

/// What a stage takes from its worker.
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
