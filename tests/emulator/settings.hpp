// The emulated device, as scripts/emulate.sh describes it in the environment.
#pragma once

#include <cstddef>
#include <cstdlib>

namespace emulator {

/// What a block may have without asking for more, and the most that it may declare.
inline constexpr std::size_t kPlainSharedBytes = 48 << 10;

struct Settings {
  /// Blocks, warps and lanes run from the last to the first, and it is an allocation's start, not
  /// its end, that touches a guard.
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

/// The index that comes `step`th of `count`.
template <class T>
T in_order(T step, T count) {
  return settings().reverse ? count - 1 - step : step;
}

}  // namespace emulator
