#include "accel/power_code.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include "backend/simd.hpp"
#include "stretto/accel/accel_plan.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "accel/power_code.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace stretto::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<float, kPeakWindowHalfBins> kFloats;
constexpr hn::Rebind<std::int32_t, decltype(kFloats)> kInts;
constexpr Index kLanes = hn::MaxLanes(kFloats);

// Codes from 128 up are a float's exponent and top 3 mantissa bits, biased so that 128.0 is 128.
constexpr int kFirstHighCode = 128;
constexpr int kDroppedBits = 20;
constexpr int kBias =
    (std::bit_cast<std::int32_t>(float{kFirstHighCode}) >> kDroppedBits) - kFirstHighCode;

/// Requires steps >= 1. The lower of the linear and the logarithmic code is the one that applies.
HWY_INLINE hn::Vec<decltype(kInts)> code_of(hn::Vec<decltype(kFloats)> steps) {
  const auto linear = hn::ConvertTo(kInts, hn::Min(steps, hn::Set(kFloats, 255.0F)));
  const auto top_bits = hn::ShiftRight<kDroppedBits>(hn::BitCast(kInts, steps));
  return hn::Min(linear, hn::Sub(top_bits, hn::Set(kInts, kBias)));
}

void encode_powers(const RowPowers& piece, float scale, float offset, std::uint8_t* codes) {
  const hn::Rebind<std::uint16_t, decltype(kFloats)> pairs;
  const auto scales = hn::Set(kFloats, scale);
  const auto offsets = hn::Set(kFloats, offset);
  const auto [whole, half] = piece.powers;
  const Index count = piece.bins.size();
  for (Index bin = 0; bin < count; bin += kLanes) {
    const auto low = code_of(hn::MulAdd(hn::Load(kFloats, whole + bin), scales, offsets));
    const auto high = code_of(hn::MulAdd(hn::Load(kFloats, half + bin), scales, offsets));
    hn::StoreU(hn::DemoteTo(pairs, hn::Or(low, hn::ShiftLeft<8>(high))), pairs,
               reinterpret_cast<std::uint16_t*>(codes) + bin);
  }
}

void decode_powers(const std::uint8_t* codes, Index rows, Index stride, float step, float* bounds) {
  const hn::Rebind<std::uint8_t, decltype(kFloats)> bytes;
  const auto infinity = hn::Set(kFloats, std::numeric_limits<float>::infinity());
  for (Index row = 0; row < rows; ++row, codes += stride, bounds += kPeakWindowHalfBins) {
    for (Index lane = 0; lane < kPeakWindowHalfBins; lane += kLanes) {
      const auto code = hn::PromoteTo(kInts, hn::LoadU(bytes, codes + lane));
      const auto linear = hn::ConvertTo(kFloats, code);
      const auto high = hn::BitCast(
          kFloats, hn::ShiftLeft<kDroppedBits>(hn::Add(code, hn::Set(kInts, kBias + 1))));
      const auto steps =
          hn::IfThenElse(hn::Lt(linear, hn::Set(kFloats, float{kFirstHighCode})), linear, high);
      hn::Store(hn::IfThenElse(hn::Eq(linear, hn::Set(kFloats, 255.0F)), infinity,
                               hn::Mul(steps, hn::Set(kFloats, step))),
                kFloats, bounds + lane);
    }
  }
}

}  // namespace
}  // namespace stretto::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stretto::cpu {
namespace {

HWY_EXPORT(encode_powers);
HWY_EXPORT(decode_powers);

constexpr float kHighestLimit = 127.0F;

/// An amplitude a with error e has (a + e)^2 <= (1 + s) a^2 + (1 + 1/s) e^2. This is s (any s > 0).
constexpr float kSlack = 1.0F / 256;

}  // namespace

PowerCode::PowerCode(float highest_threshold)
    : steps_per_power_(kHighestLimit / std::clamp(highest_threshold, 8.0F, 1e6F)) {}

std::uint8_t PowerCode::limit(float threshold) const {
  return static_cast<std::uint8_t>(std::clamp(threshold * steps_per_power_, 0.0F, kHighestLimit));
}

void PowerCode::encode(const RowPowers& piece, std::uint8_t* codes) const {
  // Adding one step turns truncation into rounding up.
  const float offset = 1.0F + steps_per_power_ * (1.0F + 1.0F / kSlack) * piece.error_power;
  HWY_DYNAMIC_DISPATCH(encode_powers)(piece, steps_per_power_ * (1.0F + kSlack), offset, codes);
}

void PowerCode::decode_windows(const std::uint8_t* codes, Index rows, Index stride,
                               float* bounds) const {
  HWY_DYNAMIC_DISPATCH(decode_powers)(codes, rows, stride, 1.0F / steps_per_power_, bounds);
}

}  // namespace stretto::cpu
#endif
