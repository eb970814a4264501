// Typed memory that a pipeline owns, and typed transfers.
#pragma once

#include <type_traits>

#include "stretto/backend/backend.hpp"

namespace stretto {

/// Owns contiguous, uninitialised rows in device memory.
template <class T>
class DeviceBuffer {
 public:
  DeviceBuffer() = default;
  DeviceBuffer(Worker& worker, Index rows, Index columns)
      : memory_(worker.allocate(rows * columns * kBytes<T>)),
        view_(reinterpret_cast<T*>(memory_.get()), rows, columns) {}

  DeviceRows<T> view() const { return view_; }
  T* data() const { return view_.data(); }

 private:
  Allocation memory_;
  DeviceRows<T> view_;
};

template <class From, class T>
requires std::same_as<std::remove_const_t<From>, T>
void upload(Worker& worker, HostRows<From> from, DeviceRows<T> to) {
  worker.upload(from.template as<std::byte>(), to.template as<std::byte>());
}

template <class From, class T>
requires std::same_as<std::remove_const_t<From>, T>
void download(Worker& worker, DeviceRows<From> from, HostRows<T> to) {
  worker.download(from.template as<std::byte>(), to.template as<std::byte>());
}

template <class From, class T>
requires std::same_as<std::remove_const_t<From>, T>
void copy(Worker& worker, DeviceRows<From> from, DeviceRows<T> to) {
  worker.copy(from.template as<std::byte>(), to.template as<std::byte>());
}

}  // namespace stretto
