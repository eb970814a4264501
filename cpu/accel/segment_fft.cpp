// An FFT of A x B x 16 points (A and B are 8 or 16) takes three passes of butterflies in registers.
// Real and imaginary parts are in separate vectors, so the first two passes need no shuffles. The
// radix-16 pass would combine the lanes of one vector, so its input is transposed first. The FFT is
// compute-bound, at about 45 instructions per vector of points.
#include "accel/segment_fft.hpp"

#include <numbers>

#include "backend/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "accel/segment_fft.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "backend/transpose-inl.hpp"

#ifndef STRETTO_SEGMENT_FFT_SHAPE
#define STRETTO_SEGMENT_FFT_SHAPE
namespace stretto::cpu {
namespace {

/// A block is 16 consecutive points: their real parts, then their imaginary parts.
constexpr int kBlockPoints = 16;
constexpr int kBlockFloats = 2 * kBlockPoints;

struct Radices {
  int first;
  int second;

  explicit constexpr Radices(int length)
      : first(length >= 2048 ? 16 : 8), second(length / first / kBlockPoints) {}

  /// Scratch is [first][second] blocks. One block of padding puts rows in different cache sets.
  constexpr int row_floats() const { return (second + 1) * kBlockFloats; }
};

}  // namespace
}  // namespace stretto::cpu
#endif

HWY_BEFORE_NAMESPACE();
namespace stretto::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, kBlockPoints>;
using Vector = hn::Vec<Floats>;
constexpr Floats kFloats;
constexpr int kLanes = static_cast<int>(hn::MaxLanes(kFloats));

struct Points {
  Vector re;
  Vector im;
};

HWY_INLINE Points load(const float* block) {
  return {hn::Load(kFloats, block), hn::Load(kFloats, block + kBlockPoints)};
}

HWY_INLINE void store(const Points& points, float* block) {
  hn::Store(points.re, kFloats, block);
  hn::Store(points.im, kFloats, block + kBlockPoints);
}

HWY_INLINE Points times(const Points& a, const Points& b) {
  return {hn::NegMulAdd(a.im, b.im, hn::Mul(a.re, b.re)),
          hn::MulAdd(a.im, b.re, hn::Mul(a.re, b.im))};
}

/// Replaces (a, b) with (a + w b, a - w b), where w = exp(2 pi i sixteenths / 16). Writing w as cos
/// * (1 + i tan) makes every multiplication part of an FMA.
HWY_INLINE void butterfly(Points& a, Points& b, int sixteenths) {
  constexpr float kCos[] = {1, 0.92387953F,  0.70710678F,  0.38268343F,
                            0, -0.38268343F, -0.70710678F, -0.92387953F};
  constexpr float kTan[] = {0, 0.41421356F, 1, 2.41421356F, 0, -2.41421356F, -1, -0.41421356F};
  const Points x = a;
  const Points y = b;
  if (sixteenths == 0) {
    a = {hn::Add(x.re, y.re), hn::Add(x.im, y.im)};
    b = {hn::Sub(x.re, y.re), hn::Sub(x.im, y.im)};
  } else if (sixteenths == 4) {
    a = {hn::Sub(x.re, y.im), hn::Add(x.im, y.re)};
    b = {hn::Add(x.re, y.im), hn::Sub(x.im, y.re)};
  } else {
    const Vector cos = hn::Set(kFloats, kCos[sixteenths]);
    const Vector tan = hn::Set(kFloats, kTan[sixteenths]);
    const Points turned{hn::NegMulAdd(tan, y.im, y.re), hn::MulAdd(tan, y.re, y.im)};
    a = {hn::MulAdd(cos, turned.re, x.re), hn::MulAdd(cos, turned.im, x.im)};
    b = {hn::NegMulAdd(cos, turned.re, x.re), hn::NegMulAdd(cos, turned.im, x.im)};
  }
}

/// Computes the inverse FFT of in[0], in[Stride], ..., independently in each lane.
template <int Radix, int Stride = 1>
HWY_INLINE void transform(const Points* in, Points* out) {
  if constexpr (Radix == 1) {
    out[0] = in[0];
  } else {
    transform<Radix / 2, 2 * Stride>(in, out);
    transform<Radix / 2, 2 * Stride>(in + Stride, out + Radix / 2);
    STRETTO_UNROLL
    for (int k = 0; k < Radix / 2; ++k) {
      butterfly(out[k], out[k + Radix / 2], k * 16 / Radix);
    }
  }
}

template <int Radix>
HWY_INLINE void transform_and_twiddle(const Points* in, const float* twiddles, float* out,
                                      int out_stride) {
  Points points[Radix];
  transform<Radix>(in, points);
  store(points[0], out);
  STRETTO_UNROLL
  for (int n = 1; n < Radix; ++n) {
    store(times(points[n], load(twiddles + n * kBlockFloats)), out + n * out_stride);
  }
}

template <int Length>
void first_pass(const float* a, const float* b, const float* twiddles,
                float* HWY_RESTRICT scratch) {
  constexpr Radices kRadices(Length);
  for (int column = 0; column < kRadices.second; ++column) {
    for (int lane = 0; lane < kBlockPoints; lane += kLanes) {
      const int start = column * kRadices.first * kBlockFloats + lane;
      Points products[kRadices.first];
      STRETTO_UNROLL
      for (int k = 0; k < kRadices.first; ++k) {
        products[k] = times(load(a + start + k * kBlockFloats), load(b + start + k * kBlockFloats));
      }
      transform_and_twiddle<kRadices.first>(products, twiddles + start,
                                            scratch + column * kBlockFloats + lane,
                                            kRadices.row_floats());
    }
  }
}

template <int Length>
void second_pass(const float* twiddles, float* HWY_RESTRICT scratch) {
  constexpr Radices kRadices(Length);
  for (int row = 0; row < kRadices.first; ++row) {
    for (int lane = 0; lane < kBlockPoints; lane += kLanes) {
      float* start = scratch + row * kRadices.row_floats() + lane;
      Points points[kRadices.second];
      STRETTO_UNROLL
      for (int k = 0; k < kRadices.second; ++k) {
        points[k] = load(start + k * kBlockFloats);
      }
      transform_and_twiddle<kRadices.second>(points, twiddles + lane, start, kBlockFloats);
    }
  }
}

/// Loads the real or the imaginary parts of kLanes blocks, going down the scratch's columns from
/// `start`, and transposes them: lane i of parts[k] is point k of block i.
template <int Length>
HWY_INLINE void load_across(const float* start, Vector* parts) {
  constexpr Radices kRadices(Length);
  STRETTO_UNROLL
  for (int k = 0; k < kBlockPoints; k += kLanes) {
    STRETTO_UNROLL
    for (int i = 0; i < kLanes; ++i) {
      parts[k + i] = hn::Load(kFloats, start + i % kRadices.first * kRadices.row_floats() +
                                           i / kRadices.first * kBlockFloats + k);
    }
    transpose(kFloats, parts + k);
  }
}

template <int Length>
void last_pass(const float* scratch, bool overwrite, float* HWY_RESTRICT powers) {
  constexpr Radices kRadices(Length);
  constexpr int kBlocks = Length / kBlockPoints;
  for (int block = 0; block < kBlocks; block += kLanes) {
    const float* start = scratch + block % kRadices.first * kRadices.row_floats() +
                         block / kRadices.first * kBlockFloats;
    Vector re[kBlockPoints];
    Vector im[kBlockPoints];
    load_across<Length>(start, re);
    load_across<Length>(start + kBlockPoints, im);
    Points in[kBlockPoints];
    Points out[kBlockPoints];
    STRETTO_UNROLL
    for (int k = 0; k < kBlockPoints; ++k) {
      in[k] = {re[k], im[k]};
    }
    transform<kBlockPoints>(in, out);
    STRETTO_UNROLL
    for (int n = 0; n < kBlockPoints; ++n) {
      float* place = powers + n * kBlocks + block;
      const Vector power = hn::MulAdd(out[n].re, out[n].re, hn::Mul(out[n].im, out[n].im));
      hn::Store(overwrite ? power : hn::Max(power, hn::Load(kFloats, place)), kFloats, place);
    }
  }
}

template <int Length>
void all_passes(const float* a, const float* b, const float* twiddles, bool overwrite,
                float* powers, float* scratch) {
  first_pass<Length>(a, b, twiddles, scratch);
  second_pass<Length>(twiddles + 2 * Length, scratch);
  last_pass<Length>(scratch, overwrite, powers);
}

void max_segment_powers(int length, const float* a, const float* b, const float* twiddles,
                        bool overwrite, float* powers, float* scratch) {
  const auto passes = length == 1024   ? all_passes<1024>
                      : length == 2048 ? all_passes<2048>
                                       : all_passes<4096>;
  passes(a, b, twiddles, overwrite, powers, scratch);
}

}  // namespace
}  // namespace stretto::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stretto::cpu {
namespace {

HWY_EXPORT(max_segment_powers);

Index twiddle_floats(int length) {
  return 2 * length + Radices(length).second * kBlockFloats;
}

/// Fills a block with exp(2 pi i n k / period), for k from `first_k`.
void fill_twiddles(float* block, int n, int first_k, int period) {
  for (int lane = 0; lane < kBlockPoints; ++lane) {
    const double angle = 2.0 * std::numbers::pi * n * (first_k + lane) / period;
    block[lane] = static_cast<float>(std::cos(angle));
    block[kBlockPoints + lane] = static_cast<float>(std::sin(angle));
  }
}

}  // namespace

SegmentFft::SegmentFft(MemoryLedger& ledger, int length)
    : length_(length), twiddles_(ledger, twiddle_floats(length)) {
  require(length == 1024 || length == 2048 || length == 4096, "no transform has that length");
  const Radices radices(length);
  float* block = twiddles_.data();
  for (int column = 0; column < radices.second; ++column) {
    for (int n = 0; n < radices.first; ++n, block += kBlockFloats) {
      fill_twiddles(block, n, column * kBlockPoints, length);
    }
  }
  for (int n = 0; n < radices.second; ++n, block += kBlockFloats) {
    fill_twiddles(block, n, 0, length / radices.first);
  }
}

Index SegmentFft::bytes(int length) {
  return Array<float>::bytes(twiddle_floats(length));
}

Index SegmentFft::scratch_size(int length) {
  const Radices radices(length);
  return radices.first * radices.row_floats();
}

void SegmentFft::arrange(const Complex* __restrict values, float* __restrict arranged) const {
  const Radices radices(length_);
  for (int column = 0; column < radices.second; ++column) {
    for (int k = 0; k < radices.first; ++k, arranged += kBlockFloats) {
      const Complex* block = values + (k * radices.second + column) * kBlockPoints;
      for (int lane = 0; lane < kBlockPoints; ++lane) {
        arranged[lane] = block[lane].real();
        arranged[kBlockPoints + lane] = block[lane].imag();
      }
    }
  }
}

void SegmentFft::update_max_powers(const float* a, const float* b, bool overwrite, float* powers,
                                   float* scratch) const {
  HWY_DYNAMIC_DISPATCH(max_segment_powers)
  (length_, a, b, twiddles_.data(), overwrite, powers, scratch);
}

}  // namespace stretto::cpu
#endif
