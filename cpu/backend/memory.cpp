#include "backend/memory.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "backend/parallel.hpp"
#include "stretto/base/huge_pages.hpp"

namespace stretto::cpu {
namespace {

constexpr Index kPageBytes = 4096;

}  // namespace

Allocation allocate_aligned(Index bytes) {
  require(bytes >= 0, "an allocation's size must not be negative");
  const bool huge = bytes >= kHugePageBytes;
  void* memory = nullptr;
  if (posix_memalign(&memory, huge ? kHugePageBytes : kAlignment, std::max<Index>(bytes, 1)) != 0) {
    throw DeviceError(fmt::format("cannot allocate {} MiB of memory", ceil_div(bytes, kMebibyte)));
  }
  prefer_huge_pages({static_cast<std::byte*>(memory), static_cast<std::size_t>(bytes)});
  return {static_cast<std::byte*>(memory), [](std::byte* held) { std::free(held); }};
}

void touch_pages(std::span<std::byte> memory, int threads) {
  parallel_pieces(threads, {0, std::ssize(memory)}, kHugePageBytes, [&](Range piece, int) {
    for (Index offset = piece.begin; offset < piece.end; offset += kPageBytes) {
      memory[offset] = std::byte{0};
    }
  });
}

Allocation MemoryLedger::allocate(Index bytes) {
  Allocation memory = allocate_aligned(bytes);
  auto release = [this, bytes, free = memory.get_deleter()](std::byte* held) {
    free(held);
    change(-bytes);
  };
  change(bytes);
  return {memory.release(), std::move(release)};
}

Allocation MemoryLedger::reserve(Index bytes) {
  change(bytes);
  return {reinterpret_cast<std::byte*>(this), [this, bytes](std::byte*) { change(-bytes); }};
}

Index MemoryLedger::take_peak_bytes() {
  const std::lock_guard lock(mutex_);
  return std::exchange(peak_bytes_, held_bytes_);
}

void MemoryLedger::change(Index bytes) {
  const std::lock_guard lock(mutex_);
  held_bytes_ += bytes;
  peak_bytes_ = std::max(peak_bytes_, held_bytes_);
}

}  // namespace stretto::cpu
