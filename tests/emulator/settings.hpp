// The emulated device, as scripts/emulate.sh describes it in the environment.
#pragma once

#include <cstddef>
#include <cstdlib>

namespace emulator {

/// A block's default shared memory limit, which is also the most that it may declare statically.
inline constexpr std::size_t kPlainSharedBytes = 48 << 10;

struct Settings {
  /// Run blocks, warps and lanes in reverse order, and put the start of each allocation, instead of
  /// its end, next to a guard.
  bool reverse;
  std::size_t shared_bytes;
  std::size_t memory_bytes;
};

inline const Settings& settings() {
  const auto number = [](const char* variable, std::size_t fallback) -> std::size_t {
    const char* text = std::getenv(variable);
    return text == nullptr || *text == '\0' ? fallback : std::strtoull(text, nullptr, 10);
  };
  static const Settings read{number("STRETTO_EMULATOR_REVERSE", 0) != 0,
                             number("STRETTO_EMULATOR_SHARED_KIB", 64) << 10,
                             number("STRETTO_EMULATOR_MEMORY_MIB", 2048) << 20};
  return read;
}

/// The index to run at `step` of `count`, in forward or reverse order.
template <class T>
T in_order(T step, T count) {
  return settings().reverse ? count - 1 - step : step;
}

}  // namespace emulator
