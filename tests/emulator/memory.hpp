// The emulator's memory. Each allocation lies between guards, which no access survives.
#pragma once

#include <cstddef>
#include <optional>

namespace emulator {

/// A NaN as a float of any size, and -1 as an integer.
inline constexpr int kPoison = 0xFF;

enum class Space { device, pinned, shared, stack };

struct Region {
  Space space;
  std::byte* data;
  std::size_t bytes;

  bool holds(const void* first, std::size_t count) const;
};

/// All but stacks begin as poison. Returns null if the device is full.
std::byte* allocate(Space space, std::size_t bytes);
/// Returns whether `data` is an allocation in that space.
bool release(Space space, void* data);
std::size_t free_device_bytes();

/// The allocation in which, or in whose guards, an address lies.
std::optional<Region> find_region(const void* address);

/// Ends the process if anything has been written between an allocation's end and its guard.
void check_slack();

/// Device memory is open only to a thread that holds one of these, if the processor has protection
/// keys; otherwise it is open to all.
class DeviceAccess {
 public:
  DeviceAccess();
  DeviceAccess(const DeviceAccess&) = delete;
  DeviceAccess& operator=(const DeviceAccess&) = delete;
  ~DeviceAccess();
};

bool device_memory_is_protected();

}  // namespace emulator
