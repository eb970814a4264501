// The floating-point functions that CUDA adds to C's. The fast approximations are exact here.
#pragma once

#include <math.h>
#include <stdlib.h>

#include <bit>
#include <limits>
#include <type_traits>

namespace emulator {

template <class T>
concept Number = std::is_arithmetic_v<T>;

/// Stops the compiler from fusing the operation that made this value with the next operation.
template <class T>
T rounded(T value) {
  asm("" : "+x"(value));
  return value;
}

template <class Integer>
Integer saturating_cast(double whole) {
  using Limits = std::numeric_limits<Integer>;
  if (isnan(whole)) {
    return sizeof(Integer) == 8 ? Integer{1} << (8 * sizeof(Integer) - 1) : 0;
  }
  return whole <= Limits::min()   ? Limits::min()
         : whole >= Limits::max() ? Limits::max()
                                  : static_cast<Integer>(whole);
}

/// The argument is reduced exactly, so that multiples of a half give 0 and 1.
template <class T>
void sin_cos_pi(std::type_identity_t<T> x, T* sine, T* cosine) {
  const double reduced = remainder(double{x}, 2.0);
  const double quarters = rint(2 * reduced);
  const double angle = M_PI * (reduced - quarters / 2);
  const double sines[] = {sin(angle), cos(angle), -sin(angle), -cos(angle)};
  *sine = sines[saturating_cast<int>(quarters) & 3];
  *cosine = sines[(saturating_cast<int>(quarters) + 1) & 3];
}

template <class T>
T sin_pi(T x) {
  T sine, cosine;
  sin_cos_pi(x, &sine, &cosine);
  return sine;
}

template <class T>
T cos_pi(T x) {
  T sine, cosine;
  sin_cos_pi(x, &sine, &cosine);
  return cosine;
}

template <class T>
T inverse_root(T x) {
  return 1 / sqrt(double{x});
}

}  // namespace emulator

// Macros, because some versions of glibc declare these names.
#define sincospi ::emulator::sin_cos_pi<double>
#define sincospif ::emulator::sin_cos_pi<float>
#define sinpi ::emulator::sin_pi<double>
#define sinpif ::emulator::sin_pi<float>
#define cospi ::emulator::cos_pi<double>
#define cospif ::emulator::cos_pi<float>
#define rsqrt ::emulator::inverse_root<double>
#define rsqrtf ::emulator::inverse_root<float>
#define __frsqrt_rn rsqrtf
#define __sinf sinf
#define __cosf cosf
#define __sincosf sincosf
#define __expf expf
#define __exp10f exp10f
#define __logf logf
#define __log2f log2f
#define __log10f log10f
#define __powf powf

// Like fmin and fmax, these ignore a NaN argument.
template <emulator::Number A, emulator::Number B>
constexpr auto min(A a, B b) {
  const decltype(a + b) x = a, y = b;
  return y < x || x != x ? y : x;
}

template <emulator::Number A, emulator::Number B>
constexpr auto max(A a, B b) {
  const decltype(a + b) x = a, y = b;
  return y > x || x != x ? y : x;
}

inline float __saturatef(float x) {
  return min(max(x, 0.0F), 1.0F);
}
inline float __fdividef(float a, float b) {
  return a / b;
}
inline float __fmaf_rn(float a, float b, float c) {
  return fmaf(a, b, c);
}
inline double __fma_rn(double a, double b, double c) {
  return fma(a, b, c);
}

#define EMULATOR_ARITHMETIC(prefix, T)                  \
  inline T prefix##add_rn(T a, T b) {                   \
    return emulator::rounded(a) + emulator::rounded(b); \
  }                                                     \
  inline T prefix##sub_rn(T a, T b) {                   \
    return emulator::rounded(a) - emulator::rounded(b); \
  }                                                     \
  inline T prefix##mul_rn(T a, T b) {                   \
    return emulator::rounded(a * b);                    \
  }                                                     \
  inline T prefix##div_rn(T a, T b) {                   \
    return emulator::rounded(a / b);                    \
  }                                                     \
  inline T prefix##rcp_rn(T a) {                        \
    return 1 / a;                                       \
  }                                                     \
  inline T prefix##sqrt_rn(T a) {                       \
    return sqrt(a);                                     \
  }
#define EMULATOR_CONVERSIONS(Real, name, Integer)        \
  inline Integer __##Real##2##name##_rn(Real x) {        \
    return emulator::saturating_cast<Integer>(rint(x));  \
  }                                                      \
  inline Integer __##Real##2##name##_rz(Real x) {        \
    return emulator::saturating_cast<Integer>(trunc(x)); \
  }                                                      \
  inline Integer __##Real##2##name##_rd(Real x) {        \
    return emulator::saturating_cast<Integer>(floor(x)); \
  }                                                      \
  inline Integer __##Real##2##name##_ru(Real x) {        \
    return emulator::saturating_cast<Integer>(ceil(x));  \
  }                                                      \
  inline Real __##name##2##Real##_rn(Integer x) {        \
    return static_cast<Real>(x);                         \
  }

EMULATOR_ARITHMETIC(__f, float)
EMULATOR_ARITHMETIC(__d, double)
EMULATOR_CONVERSIONS(float, int, int)
EMULATOR_CONVERSIONS(float, uint, unsigned)
EMULATOR_CONVERSIONS(float, ll, long long)
EMULATOR_CONVERSIONS(float, ull, unsigned long long)
EMULATOR_CONVERSIONS(double, int, int)
EMULATOR_CONVERSIONS(double, uint, unsigned)
EMULATOR_CONVERSIONS(double, ll, long long)
EMULATOR_CONVERSIONS(double, ull, unsigned long long)
#undef EMULATOR_ARITHMETIC
#undef EMULATOR_CONVERSIONS

inline float __double2float_rn(double x) {
  return static_cast<float>(x);
}
inline int __float_as_int(float x) {
  return std::bit_cast<int>(x);
}
inline unsigned __float_as_uint(float x) {
  return std::bit_cast<unsigned>(x);
}
inline float __int_as_float(int x) {
  return std::bit_cast<float>(x);
}
inline float __uint_as_float(unsigned x) {
  return std::bit_cast<float>(x);
}
inline long long __double_as_longlong(double x) {
  return std::bit_cast<long long>(x);
}
inline double __longlong_as_double(long long x) {
  return std::bit_cast<double>(x);
}
inline int __double2hiint(double x) {
  return __double_as_longlong(x) >> 32;
}
inline int __double2loint(double x) {
  return __double_as_longlong(x);
}
inline double __hiloint2double(unsigned high, unsigned low) {
  return std::bit_cast<double>(static_cast<unsigned long long>(high) << 32 | low);
}
