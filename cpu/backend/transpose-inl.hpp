// Highway's form of include guard, which lets this be compiled once for each instruction set.
#if defined(STRETTO_TRANSPOSE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef STRETTO_TRANSPOSE_INL
#undef STRETTO_TRANSPOSE_INL
#else
#define STRETTO_TRANSPOSE_INL
#endif

#include "backend/simd.hpp"

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace stretto::cpu::HWY_NAMESPACE {

/// Transposes N vectors of N lanes in place, by log2(N) rounds of even/odd de-interleaving.
template <class Tag>
HWY_INLINE void transpose([[maybe_unused]] Tag tag,
                          [[maybe_unused]] hwy::HWY_NAMESPACE::Vec<Tag>* square) {
#if HWY_TARGET != HWY_SCALAR
  namespace hn = hwy::HWY_NAMESPACE;
  constexpr int kSide = static_cast<int>(hn::MaxLanes(Tag()));
  STRETTO_UNROLL
  for (int bit = 1; bit < kSide; bit *= 2) {
    hn::Vec<Tag> next[kSide];
    STRETTO_UNROLL
    for (int i = 0; i < kSide / 2; ++i) {
      next[i] = hn::ConcatEven(tag, square[2 * i + 1], square[2 * i]);
      next[i + kSide / 2] = hn::ConcatOdd(tag, square[2 * i + 1], square[2 * i]);
    }
    STRETTO_UNROLL
    for (int i = 0; i < kSide; ++i) {
      square[i] = next[i];
    }
  }
#endif
}

}  // namespace stretto::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
