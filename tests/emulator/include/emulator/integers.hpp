// The integer intrinsics.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <limits>

inline int __popc(unsigned x) {
  return std::popcount(x);
}
inline int __popcll(unsigned long long x) {
  return std::popcount(x);
}
inline int __clz(unsigned x) {
  return std::countl_zero(x);
}
inline int __clzll(unsigned long long x) {
  return std::countl_zero(x);
}
inline int __ffs(int x) {
  return __builtin_ffs(x);
}
inline int __ffsll(long long x) {
  return __builtin_ffsll(x);
}

inline unsigned __brev(unsigned x) {
  x = (x & 0x55555555U) << 1 | (x >> 1 & 0x55555555U);
  x = (x & 0x33333333U) << 2 | (x >> 2 & 0x33333333U);
  return __builtin_bswap32((x & 0x0F0F0F0FU) << 4 | (x >> 4 & 0x0F0F0F0FU));
}

inline unsigned long long __brevll(unsigned long long x) {
  return std::uint64_t{__brev(x)} << 32 | __brev(x >> 32);
}

inline int __mulhi(int a, int b) {
  return std::int64_t{a} * b >> 32;
}
inline unsigned __umulhi(unsigned a, unsigned b) {
  return std::uint64_t{a} * b >> 32;
}
inline long long __mul64hi(long long a, long long b) {
  return static_cast<__int128>(a) * b >> 64;
}
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
  return static_cast<unsigned __int128>(a) * b >> 64;
}

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
  const std::uint64_t bytes = std::uint64_t{high} << 32 | low;
  const auto pick = [&](int i) { return (bytes >> 8 * (selector >> 4 * i & 7) & 0xFF) << 8 * i; };
  return pick(0) | pick(1) | pick(2) | pick(3);
}

inline unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
  return (std::uint64_t{high} << 32 | low) << std::min(shift, 32U) >> 32;
}
inline unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
  return (std::uint64_t{high} << 32 | low) >> std::min(shift, 32U);
}
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return __funnelshift_lc(low, high, shift % 32);
}
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return __funnelshift_rc(low, high, shift % 32);
}

namespace emulator {

/// Extracts element `i` from a word of packed values of type T.
template <class T>
std::int64_t part(unsigned word, int i) {
  return static_cast<T>(word >> 8 * sizeof(T) * i);
}

template <class T>
std::int64_t saturate(std::int64_t value) {
  return std::clamp<std::int64_t>(value, std::numeric_limits<T>::min(),
                                  std::numeric_limits<T>::max());
}

template <class T, class Combine>
unsigned combine_parts(unsigned a, unsigned b, Combine combine) {
  unsigned word = 0;
  for (unsigned i = 0; i < 4 / sizeof(T); ++i) {
    const std::make_unsigned_t<T> bits = combine(part<T>(a, i), part<T>(b, i));
    word |= unsigned{bits} << 8 * sizeof(T) * i;
  }
  return word;
}

/// The dot product of the packed elements of `a` with the first packed elements of `b`.
template <class A, class B>
unsigned dot(unsigned a, unsigned b, unsigned sum) {
  for (unsigned i = 0; i < 4 / sizeof(A); ++i) {
    sum += part<A>(a, i) * part<B>(b, i);
  }
  return sum;
}

}  // namespace emulator

inline int __dp4a(int a, int b, int c) {
  return emulator::dot<std::int8_t, std::int8_t>(a, b, c);
}
inline int __dp2a_lo(int a, int b, int c) {
  return emulator::dot<std::int16_t, std::int8_t>(a, b, c);
}
inline int __dp2a_hi(int a, int b, int c) {
  return __dp2a_lo(a, b >> 16, c);
}
inline unsigned __dp4a(unsigned a, unsigned b, unsigned c) {
  return emulator::dot<std::uint8_t, std::uint8_t>(a, b, c);
}
inline unsigned __dp2a_lo(unsigned a, unsigned b, unsigned c) {
  return emulator::dot<std::uint16_t, std::uint8_t>(a, b, c);
}
inline unsigned __dp2a_hi(unsigned a, unsigned b, unsigned c) {
  return __dp2a_lo(a, b >> 16, c);
}

#define EMULATOR_PARTS(name, Part, combined)                                                      \
  inline unsigned name(unsigned x, unsigned y) {                                                  \
    using T = Part;                                                                               \
    return emulator::combine_parts<T>(x, y,                                                       \
                                      [](std::int64_t a, std::int64_t b) { return (combined); }); \
  }
#define EMULATOR_UNSIGNED(name, combined)          \
  EMULATOR_PARTS(name##2, std::uint16_t, combined) \
  EMULATOR_PARTS(name##4, std::uint8_t, combined)
#define EMULATOR_EITHER(name, suffix, combined)              \
  EMULATOR_UNSIGNED(name##u##suffix, combined)               \
  EMULATOR_PARTS(name##s##suffix##2, std::int16_t, combined) \
  EMULATOR_PARTS(name##s##suffix##4, std::int8_t, combined)

EMULATOR_UNSIGNED(__vadd, a + b)
EMULATOR_UNSIGNED(__vsub, a - b)
EMULATOR_UNSIGNED(__vcmpeq, a == b ? -1 : 0)
EMULATOR_UNSIGNED(__vcmpne, a != b ? -1 : 0)
EMULATOR_EITHER(__vadd, s, emulator::saturate<T>(a + b))
EMULATOR_EITHER(__vsub, s, emulator::saturate<T>(a - b))
EMULATOR_EITHER(__vabsdiff, , std::abs(a - b))
EMULATOR_EITHER(__vmin, , std::min(a, b))
EMULATOR_EITHER(__vmax, , std::max(a, b))
EMULATOR_EITHER(__vcmplt, , a < b ? -1 : 0)
EMULATOR_EITHER(__vcmple, , a <= b ? -1 : 0)
EMULATOR_EITHER(__vcmpgt, , a > b ? -1 : 0)
EMULATOR_EITHER(__vcmpge, , a >= b ? -1 : 0)
#undef EMULATOR_PARTS
#undef EMULATOR_UNSIGNED
#undef EMULATOR_EITHER

inline unsigned __vsadu2(unsigned a, unsigned b) {
  return __dp2a_lo(__vabsdiffu2(a, b), 0x0101U, 0U);
}
inline unsigned __vsadu4(unsigned a, unsigned b) {
  return __dp4a(__vabsdiffu4(a, b), 0x01010101U, 0U);
}
