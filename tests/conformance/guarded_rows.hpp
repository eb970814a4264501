// Guarded device memory. It catches a stage that strays outside its view, or skips part of it.
#pragma once

#include <span>
#include <vector>

#include "stretto/backend/backend.hpp"

namespace stretto::test {

/// The position of a view in its allocation, in elements. By default the view fills the allocation,
/// so that a memory checker sees the first stray access.
struct Placement {
  Index margin = 0;  ///< Before the first row and after the last.
  Index gap = 0;     ///< After each row.
};

/// Every byte of these rows starts as a poison value, which reads as NaN.
class GuardedBytes {
 public:
  GuardedBytes(Worker& worker, Index rows, Index columns, Placement placement);

  DeviceRows<std::byte> view() const { return view_; }
  void put(std::span<const std::byte> values);
  /// Also fails the test case if a byte outside the view has changed.
  void get(std::span<std::byte> values) const;

 private:
  Worker& worker_;
  Index margin_;
  Index bytes_;
  Allocation memory_;
  DeviceRows<std::byte> view_;
};

template <class T>
class GuardedRows {
 public:
  GuardedRows(Worker& worker, Index rows, Index columns, Placement placement = {})
      : bytes_(worker, rows, columns * kBytes<T>,
               {placement.margin * kBytes<T>, placement.gap * kBytes<T>}) {}

  GuardedRows(Worker& worker, Index rows, const std::vector<T>& values, Placement placement = {})
      : GuardedRows(worker, rows, std::ssize(values) / rows, placement) {
    bytes_.put(std::as_bytes(std::span(values)));
  }

  DeviceRows<T> view() const { return bytes_.view().as<T>(); }

  std::vector<T> get() const {
    std::vector<T> values(view().rows() * view().columns());
    bytes_.get(std::as_writable_bytes(std::span(values)));
    return values;
  }

 private:
  GuardedBytes bytes_;
};

}  // namespace stretto::test
