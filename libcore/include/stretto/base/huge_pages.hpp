// Large arrays on the host. With 4 KiB pages, each page fault costs more than filling the page.
#pragma once

#include <memory>
#include <span>

#include "stretto/base/types.hpp"

namespace stretto {

inline constexpr Index kHugePageBytes = 2 * kMebibyte;

/// Asks for huge pages within memory that has not been touched yet. A refusal is harmless.
void prefer_huge_pages(std::span<std::byte> memory);

/// The elements are not initialised.
template <class T>
std::unique_ptr<T[]> make_large_array(Index size) {
  auto array = std::make_unique_for_overwrite<T[]>(size);
  prefer_huge_pages(std::as_writable_bytes(std::span(array.get(), size)));
  return array;
}

}  // namespace stretto
