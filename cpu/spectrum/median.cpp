// A vectorised quickselect. Each round makes two passes: one counts the keys on each side of the
// pivot, and one keeps the side that holds the median. The keys are the bit patterns of amplitudes,
// which sort correctly as integers and, unlike powers, always fit in a float.
#include "spectrum/median.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <numbers>

#include "backend/arithmetic.hpp"
#include "backend/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "spectrum/median.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace stretto::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<MedianKey, kMedianPadding> kKeys;
constexpr Index kLanes = hn::MaxLanes(kKeys);

/// Pads with the largest key, which is below no pivot, so that the last vector can be read whole.
HWY_INLINE void pad(MedianKey* end) {
  hn::StoreU(hn::Set(kKeys, std::numeric_limits<MedianKey>::max()), kKeys, end);
}

/// Compacts the keys below the pivot (above it if !Below) into `kept`, which may alias `keys`.
template <bool Below>
HWY_INLINE void keep_side(const MedianKey* keys, Index count, MedianKey pivot, MedianKey* kept) {
  const auto pivots = hn::Set(kKeys, pivot);
  for (Index i = 0; i < count; i += kLanes) {
    const auto some = hn::LoadU(kKeys, keys + i);
    const auto wanted = Below ? hn::Lt(some, pivots) : hn::Gt(some, pivots);
    hn::StoreU(hn::Compress(some, wanted), kKeys, kept);
    kept += hn::CountTrue(kKeys, wanted);
  }
}

/// The key that sorting would put at `rank`.
MedianKey select(const MedianKey* keys, Index count, Index rank, MedianKey* work) {
  while (true) {
    const auto [low, high] = std::minmax(keys[count / 4], keys[count - 1 - count / 4]);
    const MedianKey pivot = std::clamp(keys[count / 2], low, high);
    const auto pivots = hn::Set(kKeys, pivot);
    Index below = 0;
    Index equal = 0;
    for (Index i = 0; i < count; i += kLanes) {
      const auto some = hn::LoadU(kKeys, keys + i);
      below += static_cast<Index>(hn::CountTrue(kKeys, hn::Lt(some, pivots)));
      equal += static_cast<Index>(hn::CountTrue(kKeys, hn::Eq(some, pivots)));
    }
    if (rank < below) {
      keep_side<true>(keys, count, pivot, work);
      count = below;
    } else if (rank >= below + equal) {
      keep_side<false>(keys, count, pivot, work);
      count -= below + equal;
      rank -= below + equal;
    } else {
      return pivot;
    }
    pad(work + count);
    keys = work;
  }
}

/// Returns the key at rank - 1, given that `key` is the one at `rank`.
MedianKey select_before(const MedianKey* keys, Index count, Index rank, MedianKey key) {
  auto greatest = hn::Zero(kKeys);
  Index below = 0;
  for (Index i = 0; i < count; i += kLanes) {
    const auto some = hn::LoadU(kKeys, keys + i);
    const auto is_below = hn::Lt(some, hn::Set(kKeys, key));
    below += static_cast<Index>(hn::CountTrue(kKeys, is_below));
    greatest = hn::Max(greatest, hn::IfThenElseZero(is_below, some));
  }
  return below == rank ? hn::GetLane(hn::MaxOfLanes(kKeys, greatest)) : key;
}

double median_power(const Complex* bins, Index count, MedianKey* keys) {
  for (Index i = 0; i < count; ++i) {
    keys[i] = std::bit_cast<MedianKey>(static_cast<float>(std::sqrt(power_of(bins[i]))));
  }
  pad(keys + count);
  const MedianKey upper = select(keys, count, count / 2, keys + count + kMedianPadding);
  const MedianKey lower = count % 2 == 1 ? upper : select_before(keys, count, count / 2, upper);
  return 0.5 * power_of({std::bit_cast<float>(lower), std::bit_cast<float>(upper)});
}

}  // namespace
}  // namespace stretto::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stretto::cpu {
namespace {

HWY_EXPORT(median_power);

}  // namespace

double median_level(std::span<const Complex> bins, MedianKey* scratch) {
  if (bins.empty()) {
    return 0.0;
  }
  return HWY_DYNAMIC_DISPATCH(median_power)(bins.data(), std::ssize(bins), scratch) /
         std::numbers::ln2;
}

}  // namespace stretto::cpu
#endif
