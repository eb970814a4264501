// A CUDA stream. Each worker has one, and its stages run on it.
#pragma once

#include <span>

#include "backend/device.hpp"

namespace stretto::gpu {

/// Elements in device or pinned memory, uninitialised.
template <class T>
class Array {
 public:
  Array() = default;
  Array(Allocation memory, Index size) : memory_(std::move(memory)), size_(size) {}

  T* data() const { return reinterpret_cast<T*>(memory_.get()); }
  Index size() const { return size_; }

 private:
  Allocation memory_;
  Index size_ = 0;
};

class Stream {
 public:
  explicit Stream(Device& device);
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream();

  Device& device() const { return device_; }
  /// Also selects the device, so that a launch on the stream works from any thread.
  cudaStream_t handle() const;

  /// Waits for all the work queued, and throws if any of it failed to start or to run.
  void finish(const char* action) const;

  /// Queues a copy between any two kinds of memory.
  void copy(const void* from, void* to, Index bytes) const;
  void copy_rows(const void* from, Index from_stride, void* to, Index to_stride, Index rows,
                 Index row_bytes) const;

  template <class T>
  Array<T> array(Index size) const {
    return {device_.allocate(size * kBytes<T>), size};
  }

  template <class T>
  Array<T> pinned_array(Index size) const {
    return {device_.allocate_pinned(size * kBytes<T>), size};
  }

  template <class T>
  void zero(const Array<T>& elements) const {
    check(cudaMemsetAsync(elements.data(), 0, elements.size() * sizeof(T), handle()),
          "zero memory");
  }

  /// Copies a contiguous host range to a new device array, and waits for the copy.
  template <class Table>
  auto upload(const Table& table) const {
    using T = typename Table::value_type;
    Array<T> result = array<T>(std::ssize(table));
    copy(table.data(), result.data(), result.size() * kBytes<T>);
    finish("upload a table");
    return result;
  }

 private:
  Device& device_;
  cudaStream_t handle_ = nullptr;
};

}  // namespace stretto::gpu
