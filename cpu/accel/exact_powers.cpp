#include "accel/exact_powers.hpp"

#include <algorithm>

#include "backend/arithmetic.hpp"
#include "backend/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "accel/exact_powers.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace stretto::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// The sum of a[i] * b[i].
Complex dot_product(const Complex* a, const Complex* b, Index count) {
#if HWY_TARGET != HWY_SCALAR
  const hn::ScalableTag<float> floats;
  const auto lanes = static_cast<Index>(hn::Lanes(floats));
  if (2 * count >= lanes) {
    const auto* x = reinterpret_cast<const float*>(a);
    const auto* y = reinterpret_cast<const float*>(b);
    // The first vector is masked to the remainder, so that whole vectors cover the rest.
    const Index odd = (2 * count - 1) % lanes + 1;
    const auto head = hn::IfThenElseZero(hn::FirstN(floats, odd), hn::LoadU(floats, x));
    auto straight = hn::Mul(head, hn::LoadU(floats, y));
    auto crossed = hn::Mul(head, hn::Shuffle2301(hn::LoadU(floats, y)));
    for (Index i = odd; i < 2 * count; i += lanes) {
      const auto left = hn::LoadU(floats, x + i);
      const auto right = hn::LoadU(floats, y + i);
      straight = hn::MulAdd(left, right, straight);
      crossed = hn::MulAdd(left, hn::Shuffle2301(right), crossed);
    }
    return {hn::GetLane(hn::SumOfLanes(floats, hn::OddEven(hn::Neg(straight), straight))),
            hn::GetLane(hn::SumOfLanes(floats, crossed))};
  }
#endif
  Complex sum;
  for (Index i = 0; i < count; ++i) {
    sum += times(a[i], b[i]);
  }
  return sum;
}

}  // namespace
}  // namespace stretto::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stretto::cpu {
namespace {

HWY_EXPORT(dot_product);

}  // namespace

ExactPowers::ExactPowers(MemoryLedger& ledger, const TemplateBank& bank)
    : bank_(bank), entries_(ledger, kEntries) {
  require(2 * bank.max_z_index() < 1 << kZBits && 2 * bank.max_w_index() < 1 << kWBits,
          "z_index and w_index must fit in a key");
}

void ExactPowers::start(std::span<const Complex> spectrum) {
  spectrum_ = spectrum;
  std::ranges::fill(entries_.span(), Entry{-1, 0.0F});
}

float ExactPowers::compute(Index half_bin, int z_index, int w_index) const {
  const std::span<const Complex> taps =
      bank_.taps(z_index, static_cast<int>(half_bin & 1), w_index);
  const Index first = first_tap_bin(half_bin, z_index, w_index);
  const Range bins = intersect({first, first + std::ssize(taps)}, {0, std::ssize(spectrum_)});
  if (bins.empty()) {
    return 0.0F;
  }
  const Complex amplitude = HWY_DYNAMIC_DISPATCH(dot_product)(&taps[bins.begin - first],
                                                              &spectrum_[bins.begin], bins.size());
  return amplitude.real() * amplitude.real() + amplitude.imag() * amplitude.imag();
}

}  // namespace stretto::cpu
#endif
