// Half-precision floats. A sum or product still rounds correctly if it goes through a float first.
#pragma once

#include "emulator/device_code.hpp"

struct __half {
  unsigned short bits;
};

struct alignas(4) __half2 {
  __half x, y;
};

namespace emulator {

/// `Mode` is the instruction's rounding mode: to nearest, down, up or towards zero.
template <int Mode>
__half to_half(float value) {
  using Floats = float __attribute__((vector_size(16)));
  const unsigned short bits = __builtin_ia32_vcvtps2ph(Floats{value}, Mode)[0];
  return {isnan(value) ? static_cast<unsigned short>(0x7FFF) : bits};
}

}  // namespace emulator

inline float __half2float(__half value) {
  using Shorts = short __attribute__((vector_size(16)));
  return __builtin_ia32_vcvtph2ps(Shorts{static_cast<short>(value.bits)})[0];
}

inline __half __float2half(float value) {
  return emulator::to_half<0>(value);
}
inline __half __float2half_rn(float value) {
  return emulator::to_half<0>(value);
}
inline __half __float2half_rd(float value) {
  return emulator::to_half<1>(value);
}
inline __half __float2half_ru(float value) {
  return emulator::to_half<2>(value);
}
inline __half __float2half_rz(float value) {
  return emulator::to_half<3>(value);
}
inline unsigned short __half_as_ushort(__half value) {
  return value.bits;
}
inline __half __ushort_as_half(unsigned short bits) {
  return {bits};
}

inline __half2 __floats2half2_rn(float low, float high) {
  return {__float2half(low), __float2half(high)};
}
inline __half2 __float2half2_rn(float both) {
  return __floats2half2_rn(both, both);
}
inline float __low2float(__half2 pair) {
  return __half2float(pair.x);
}
inline float __high2float(__half2 pair) {
  return __half2float(pair.y);
}
inline float2 __half22float2(__half2 pair) {
  return {__low2float(pair), __high2float(pair)};
}

#define EMULATOR_HALVES(name, combined)                   \
  inline __half name(__half x, __half y) {                \
    const float a = __half2float(x), b = __half2float(y); \
    return __float2half(combined);                        \
  }                                                       \
  inline __half2 name##2(__half2 a, __half2 b) {          \
    return {name(a.x, b.x), name(a.y, b.y)};              \
  }

EMULATOR_HALVES(__hadd, a + b)
EMULATOR_HALVES(__hsub, a - b)
EMULATOR_HALVES(__hmul, (a * b))
EMULATOR_HALVES(__hmin, min(a, b))
EMULATOR_HALVES(__hmax, max(a, b))
#undef EMULATOR_HALVES
