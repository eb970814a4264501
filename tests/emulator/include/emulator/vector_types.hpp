// CUDA's small vectors, with the alignment that a GPU demands of them.
#pragma once

#include <algorithm>
#include <cstddef>

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names of types.
#define EMULATOR_VECTORS(name, T)                                    \
  struct alignas(2 * sizeof(T)) name##2 {                            \
    T x, y;                                                          \
  };                                                                 \
  struct name##3 {                                                   \
    T x, y, z;                                                       \
  };                                                                 \
  struct alignas(std::min<std::size_t>(4 * sizeof(T), 16)) name##4 { \
    T x, y, z, w;                                                    \
  };                                                                 \
  constexpr name##2 make_##name##2(T x, T y) {                       \
    return {x, y};                                                   \
  }                                                                  \
  constexpr name##3 make_##name##3(T x, T y, T z) {                  \
    return {x, y, z};                                                \
  }                                                                  \
  constexpr name##4 make_##name##4(T x, T y, T z, T w) {             \
    return {x, y, z, w};                                             \
  }
// NOLINTEND(bugprone-macro-parentheses)

EMULATOR_VECTORS(char, signed char)
EMULATOR_VECTORS(uchar, unsigned char)
EMULATOR_VECTORS(short, short)
EMULATOR_VECTORS(ushort, unsigned short)
EMULATOR_VECTORS(int, int)
EMULATOR_VECTORS(uint, unsigned)
EMULATOR_VECTORS(longlong, long long)
EMULATOR_VECTORS(ulonglong, unsigned long long)
EMULATOR_VECTORS(float, float)
EMULATOR_VECTORS(double, double)
#undef EMULATOR_VECTORS

struct dim3 {
  constexpr dim3(unsigned nx = 1, unsigned ny = 1, unsigned nz = 1) : x(nx), y(ny), z(nz) {}

  unsigned x, y, z;
};
