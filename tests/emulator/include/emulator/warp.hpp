// The operations of a warp.
#pragma once

#include <bit>
#include <cstring>

#include "emulator/threads.hpp"

namespace emulator {

inline int lane() {
  return thread_rank() % warpSize;
}

template <class T>
WarpValues exchange(WarpOperation operation, unsigned mask, T value) {
  static_assert(sizeof(T) <= sizeof(std::uint64_t));
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof(T));
  return meet_warp(operation, mask, bits);
}

/// Reading from a lane that does not take part gives the poison value.
template <class T>
T value_of(const WarpValues& warp, int source) {
  const std::uint64_t bits =
      (warp.lanes >> source & 1) != 0 ? warp.values[source] : ~std::uint64_t{0};
  T value;
  std::memcpy(&value, &bits, sizeof(T));
  return value;
}

template <class T>
T shuffle(unsigned mask, T value, int source) {
  return value_of<T>(exchange(WarpOperation::shuffle, mask, value), source);
}

inline unsigned lanes_with(const WarpValues& warp, std::uint64_t value) {
  unsigned lanes = 0;
  for (int i = 0; i < warpSize; ++i) {
    lanes |= warp.values[i] == value ? 1U << i : 0;
  }
  return lanes & warp.lanes;
}

}  // namespace emulator

inline void __syncwarp(unsigned mask = ~0U) {
  emulator::meet_warp(emulator::WarpOperation::sync, mask, 0);
}

/// Lanes never run in lockstep here. A GPU does not promise that they do, either.
inline unsigned __activemask() {
  return 1U << emulator::lane();
}

template <class T>
T __shfl_sync(unsigned mask, T value, int source, int width = warpSize) {
  return emulator::shuffle(mask, value, (emulator::lane() & -width) | (source & (width - 1)));
}

template <class T>
T __shfl_up_sync(unsigned mask, T value, unsigned distance, int width = warpSize) {
  const int lane = emulator::lane();
  const int source = lane - static_cast<int>(distance % warpSize);
  return emulator::shuffle(mask, value, source < (lane & -width) ? lane : source);
}

template <class T>
T __shfl_down_sync(unsigned mask, T value, unsigned distance, int width = warpSize) {
  const int lane = emulator::lane();
  const int source = lane + static_cast<int>(distance % warpSize);
  return emulator::shuffle(mask, value, source > (lane | (width - 1)) ? lane : source);
}

template <class T>
T __shfl_xor_sync(unsigned mask, T value, int flips, int width = warpSize) {
  const int lane = emulator::lane();
  const int source = lane ^ (flips & (warpSize - 1));
  return emulator::shuffle(mask, value, source > (lane | (width - 1)) ? lane : source);
}

inline unsigned __ballot_sync(unsigned mask, int vote) {
  return emulator::lanes_with(emulator::exchange(emulator::WarpOperation::vote, mask, vote != 0),
                              1);
}

inline int __any_sync(unsigned mask, int vote) {
  return __ballot_sync(mask, vote) != 0;
}
inline int __all_sync(unsigned mask, int vote) {
  return __ballot_sync(mask, vote == 0) == 0;
}

template <class T>
unsigned __match_any_sync(unsigned mask, T value) {
  const emulator::WarpValues warp = emulator::exchange(emulator::WarpOperation::match, mask, value);
  return emulator::lanes_with(warp, warp.values[emulator::lane()]);
}

template <class T>
unsigned __match_all_sync(unsigned mask, T value, int* all_match) {
  const emulator::WarpValues warp = emulator::exchange(emulator::WarpOperation::match, mask, value);
  *all_match = emulator::lanes_with(warp, warp.values[emulator::lane()]) == warp.lanes;
  return *all_match != 0 ? mask : 0;
}

#define EMULATOR_REDUCTION(name, combined)                                              \
  template <class T>                                                                    \
  T __reduce_##name##_sync(unsigned mask, T value) {                                    \
    const auto warp = emulator::exchange(emulator::WarpOperation::reduce, mask, value); \
    T a = value;                                                                        \
    for (unsigned rest = warp.lanes & ~__activemask(); rest != 0; rest &= rest - 1) {   \
      const T b = emulator::value_of<T>(warp, std::countr_zero(rest));                  \
      a = (combined);                                                                   \
    }                                                                                   \
    return a;                                                                           \
  }

EMULATOR_REDUCTION(add, a + b)
EMULATOR_REDUCTION(min, std::min(a, b))
EMULATOR_REDUCTION(max, std::max(a, b))
EMULATOR_REDUCTION(and, (a & b))
EMULATOR_REDUCTION(or, a | b)
EMULATOR_REDUCTION(xor, a ^ b)
#undef EMULATOR_REDUCTION
