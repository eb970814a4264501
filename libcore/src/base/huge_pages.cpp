#include "stretto/base/huge_pages.hpp"

#include <sys/mman.h>

namespace stretto {

void prefer_huge_pages(std::span<std::byte> memory) {
  void* start = memory.data();
  std::size_t bytes = memory.size();
  if (std::align(kHugePageBytes, kHugePageBytes, start, bytes) != nullptr) {
    ::madvise(start, bytes, MADV_HUGEPAGE);
  }
}

}  // namespace stretto
