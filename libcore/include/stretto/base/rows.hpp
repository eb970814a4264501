// Non-owning two-dimensional views. The type says whether the host may access the elements.
#pragma once

#include <concepts>
#include <span>
#include <type_traits>

#include "stretto/base/error.hpp"
#include "stretto/base/types.hpp"

namespace stretto {

enum class Space { host, device };

/// A view of rows() rows of columns() contiguous elements. Rows start stride() elements apart.
template <class T, Space Where>
class RowsView {
 public:
  RowsView() = default;
  RowsView(T* data, Index rows, Index columns) : RowsView(data, rows, columns, columns) {}
  RowsView(T* data, Index rows, Index columns, Index stride)
      : data_(data), rows_(rows), columns_(columns), stride_(stride) {
    require(rows >= 0 && columns >= 0 && stride >= columns, "a view's rows must not overlap");
  }

  /// A mutable view converts to a const one.
  template <class U>
  requires std::same_as<const U, T> RowsView(const RowsView<U, Where>& other)
      : RowsView(other.data(), other.rows(), other.columns(), other.stride()) {}

  T* data() const { return data_; }
  Index rows() const { return rows_; }
  Index columns() const { return columns_; }
  Index stride() const { return stride_; }

  T* row_data(Index row) const {
    require(0 <= row && row < rows_, "row outside the view");
    return data_ + row * stride_;
  }

  std::span<T> operator[](Index row) const requires(Where == Space::host) {
    return {row_data(row), static_cast<std::size_t>(columns_)};
  }

  RowsView take_rows(Range range) const {
    require(0 <= range.begin && range.end <= rows_, "rows outside the view");
    return {data_ + range.begin * stride_, range.size(), columns_, stride_};
  }

  RowsView take_row(Index row) const { return take_rows({row, row + 1}); }

  RowsView take_columns(Range range) const {
    require(0 <= range.begin && range.end <= columns_, "columns outside the view");
    return {data_ + range.begin, rows_, range.size(), stride_};
  }

  /// The same memory as elements of another type: bytes, or floats in pairs as Complex.
  template <class U>
  auto as() const {
    using Element = std::conditional_t<std::is_const_v<T>, const U, U>;
    require(columns_ * kBytes<T> % kBytes<U> == 0 && stride_ * kBytes<T> % kBytes<U> == 0,
            "rows must hold whole elements");
    return RowsView<Element, Where>(reinterpret_cast<Element*>(data_), rows_,
                                    columns_ * kBytes<T> / kBytes<U>,
                                    stride_ * kBytes<T> / kBytes<U>);
  }

 private:
  T* data_ = nullptr;
  Index rows_ = 0;
  Index columns_ = 0;
  Index stride_ = 0;
};

template <class T>
using HostRows = RowsView<T, Space::host>;

/// Memory that a backend allocated, and that only it may access. For the CPU it is host memory.
template <class T>
using DeviceRows = RowsView<T, Space::device>;

/// A span as a view of one row.
template <class T>
HostRows<T> one_row(std::span<T> elements) {
  return {elements.data(), 1, std::ssize(elements)};
}

}  // namespace stretto
