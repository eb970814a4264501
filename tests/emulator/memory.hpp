// The emulator's memory. Each allocation lies between guard pages, and any access to them faults.
#pragma once

#include <cstddef>
#include <optional>

namespace emulator {

/// The byte that fills uninitialised memory. It reads as NaN in any float, and as -1 in an integer.
inline constexpr int kPoison = 0xFF;

enum class Space { device, pinned, shared, stack };

struct Region {
  Space space;
  std::byte* data;
  std::size_t bytes;

  bool holds(const void* first, std::size_t count) const;
};

/// Everything except stacks starts filled with kPoison. Returns null if the device is full.
std::byte* allocate(Space space, std::size_t bytes);
/// Returns whether `data` is an allocation in that space.
bool release(Space space, void* data);
std::size_t free_device_bytes();

/// Finds the allocation that contains an address, counting its guards as part of it.
std::optional<Region> find_region(const void* address);

/// Ends the process if anything has been written between an allocation's end and its guard.
void check_slack();

/// A thread must hold one of these to touch device memory. This is enforced only on processors that
/// have memory protection keys.
class DeviceAccess {
 public:
  DeviceAccess();
  DeviceAccess(const DeviceAccess&) = delete;
  DeviceAccess& operator=(const DeviceAccess&) = delete;
  ~DeviceAccess();
};

bool device_memory_is_protected();

}  // namespace emulator
