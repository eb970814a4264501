#include "memory.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <cstring>
#include <map>
#include <mutex>

#include "faults.hpp"
#include "settings.hpp"

namespace emulator {
namespace {

constexpr std::size_t kPageBytes = 4096;
constexpr std::size_t kGuardBytes = 16 << 20;
// This is the alignment that a Worker promises. A GPU's 256 bytes would leave more unguarded space
// between an allocation and its guard.
constexpr std::size_t kAlignment = 64;
constexpr std::size_t kSharedAlignment = 16;

struct Heap {
  std::mutex mutex;
  std::map<const std::byte*, Region> regions;  // The key is the start of the lower guard.
  std::size_t device_bytes = 0;
};

/// Never destroyed, since static objects may hold memory.
Heap& heap() {
  static Heap& only = *new Heap;
  return only;
}

int device_key() {
  static const int key = ::pkey_alloc(0, PKEY_DISABLE_ACCESS);
  return key;
}

std::size_t round_up(std::size_t bytes, std::size_t unit) {
  return (bytes + unit - 1) / unit * unit;
}

std::size_t mapped_bytes(std::size_t bytes) {
  return round_up(bytes, kPageBytes) + 2 * kGuardBytes;
}

auto find_entry(const void* address) {
  auto& regions = heap().regions;
  const auto* byte = static_cast<const std::byte*>(address);
  auto entry = regions.upper_bound(byte);
  if (entry == regions.begin()) {
    return regions.end();
  }
  --entry;
  return byte < entry->first + mapped_bytes(entry->second.bytes) ? entry : regions.end();
}

}  // namespace

bool Region::holds(const void* first, std::size_t count) const {
  const auto* byte = static_cast<const std::byte*>(first);
  return data <= byte && byte <= data + bytes &&
         count <= static_cast<std::size_t>(data + bytes - byte);
}

std::byte* allocate(Space space, std::size_t bytes) {
  const std::lock_guard lock(heap().mutex);
  if (space == Space::device && bytes > settings().memory_bytes - heap().device_bytes) {
    return nullptr;
  }
  void* mapping = ::mmap(nullptr, mapped_bytes(bytes), PROT_NONE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  std::byte* pages = static_cast<std::byte*>(mapping) + kGuardBytes;
  const std::size_t page_bytes = round_up(bytes, kPageBytes);
  if (mapping == MAP_FAILED || ::mprotect(pages, page_bytes, PROT_READ | PROT_WRITE) != 0) {
    fail("the host has no more memory");
  }
  if (space != Space::stack) {
    std::memset(pages, kPoison, page_bytes);
  }
  if (space == Space::device) {
    heap().device_bytes += bytes;
    ::pkey_mprotect(pages, page_bytes, PROT_READ | PROT_WRITE, device_key());
  }
  const std::size_t alignment = space == Space::shared ? kSharedAlignment : kAlignment;
  std::byte* data = settings().reverse ? pages : pages + page_bytes - round_up(bytes, alignment);
  heap().regions[pages - kGuardBytes] = {space, data, bytes};
  return data;
}

bool release(Space space, void* data) {
  const std::lock_guard lock(heap().mutex);
  const auto entry = find_entry(data);
  if (entry == heap().regions.end() || entry->second.data != data || entry->second.space != space) {
    return false;
  }
  heap().device_bytes -= space == Space::device ? entry->second.bytes : 0;
  ::munmap(const_cast<std::byte*>(entry->first), mapped_bytes(entry->second.bytes));
  heap().regions.erase(entry);
  return true;
}

std::size_t free_device_bytes() {
  const std::lock_guard lock(heap().mutex);
  return settings().memory_bytes - heap().device_bytes;
}

std::optional<Region> find_region(const void* address) {
  const std::lock_guard lock(heap().mutex);
  const auto entry = find_entry(address);
  return entry == heap().regions.end() ? std::nullopt : std::optional(entry->second);
}

void check_slack() {
  const std::lock_guard lock(heap().mutex);
  for (const auto& [start, region] : heap().regions) {
    const std::size_t end = region.space == Space::shared ? 0 : round_up(region.bytes, kAlignment);
    for (std::size_t i = region.bytes; i < end; ++i) {
      if (region.data[i] != std::byte{kPoison}) {
        fail(fmt::format("out of bounds: byte {} of {} bytes has been written", i, region.bytes));
      }
    }
  }
}

DeviceAccess::DeviceAccess() {
  if (device_memory_is_protected()) {
    ::pkey_set(device_key(), 0);
  }
}

DeviceAccess::~DeviceAccess() {
  if (device_memory_is_protected()) {
    ::pkey_set(device_key(), PKEY_DISABLE_ACCESS);
  }
}

bool device_memory_is_protected() {
  return device_key() >= 0;
}

}  // namespace emulator
