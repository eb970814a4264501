// Screening adds one-byte codes, a vector of half bins at a time, and loops over z with each
// level's maximum in registers. It is limited by loads from the gathered rows: one per term.
#include "accel/harmonic_sums.hpp"

#include <bit>

#include <algorithm>

#include "backend/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "accel/harmonic_sums.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace stretto::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<float, kPeakWindowHalfBins> kFloats;
constexpr int kFloatLanes = static_cast<int>(hn::MaxLanes(kFloats));

HWY_INLINE void shuffle_window(const std::uint8_t* from, const std::uint8_t* shuffles,
                               std::uint8_t* to) {
#if HWY_TARGET == HWY_SCALAR
  for (int i = 0; i < kPeakWindowHalfBins; ++i) {
    to[i] = from[shuffles[i]];
  }
#else
  const hn::FixedTag<std::uint8_t, kPeakWindowHalfBins> window;
  hn::Store(hn::TableLookupBytes(hn::LoadU(window, from), hn::LoadU(window, shuffles)), window, to);
#endif
}

void gather_terms(const HarmonicTerms& terms, const PowerUpperBounds& plane, Index block,
                  int w_index, std::uint8_t* HWY_RESTRICT gathered) {
  // A block reads more rows than the hardware prefetcher can track.
  constexpr int kPrefetchBlocks = 2;
  const int shift = std::countr_zero(static_cast<unsigned>(terms.harmonics));
  for (const HarmonicTerms::Term& term : terms.terms) {
    const StoredStrip& strip = plane.strip_of_harmonic(term.k, w_index);
    const Index stride = strip.stride;
    const int span = kBlockHalfBins * term.k >> shift;
    const int pair_span = span / (kBlockWindows / 2);
    const int odd_start = (pair_span + 1) / 2;
    const auto shuffles = term.shuffles;
    const std::uint8_t* from = strip.at(term.plane_rows.begin, block * span);
    for (Index row = term.plane_rows.size(); row > 0; --row) {
      __builtin_prefetch(from + kPrefetchBlocks * span + kAlignment, 0, 2);
      __builtin_prefetch(from + (kPrefetchBlocks + 1) * span, 0, 2);
      STRETTO_UNROLL
      for (int window = 0; window < kBlockWindows; ++window) {
        shuffle_window(from + window / 2 * pair_span + window % 2 * odd_start,
                       shuffles[window % 2].data(), gathered + window * kPeakWindowHalfBins);
      }
      from += stride;
      gathered += kBlockHalfBins;
    }
  }
}

/// Writes excess[level][half bin]: how far the maximum sum over z exceeds the level's limit, or 0.
template <int Levels>
void find_excess(const HarmonicTerms& terms, const std::uint8_t* gathered,
                 const std::uint8_t* limits, std::uint8_t* excess) {
  constexpr hn::CappedTag<std::uint8_t, kBlockHalfBins / 2> kCodes;
  constexpr int kLanes = static_cast<int>(hn::MaxLanes(kCodes));
  constexpr int kTerms = 1 << (Levels - 1);
  for (int first = 0; first < kBlockHalfBins; first += 2 * kLanes) {
    hn::Vec<decltype(kCodes)> greatest[Levels][2];
    STRETTO_UNROLL
    for (int level = 0; level < Levels; ++level) {
      greatest[level][0] = greatest[level][1] = hn::Zero(kCodes);
    }
    const std::int32_t* rows = terms.row_at.data();
    for (int z = 0; z < terms.z_count; ++z, rows += kTerms) {
      hn::Vec<decltype(kCodes)> sums[2] = {hn::Zero(kCodes), hn::Zero(kCodes)};
      STRETTO_UNROLL
      for (int term = 0; term < kTerms; ++term) {
        const std::uint8_t* codes = gathered + Index{rows[term]} * kBlockHalfBins + first;
        sums[0] = hn::SaturatedAdd(sums[0], hn::Load(kCodes, codes));
        sums[1] = hn::SaturatedAdd(sums[1], hn::Load(kCodes, codes + kLanes));
        if (((term + 1) & term) == 0) {
          auto& level = greatest[__builtin_ctz(term + 1)];
          level[0] = hn::Max(level[0], sums[0]);
          level[1] = hn::Max(level[1], sums[1]);
        }
      }
    }
    STRETTO_UNROLL
    for (int level = 0; level < Levels; ++level) {
      const auto limit = hn::Set(kCodes, limits[level]);
      std::uint8_t* out = excess + level * kBlockHalfBins + first;
      hn::StoreU(hn::SaturatedSub(greatest[level][0], limit), kCodes, out);
      hn::StoreU(hn::SaturatedSub(greatest[level][1], limit), kCodes, out + kLanes);
    }
  }
}

void find_block_excess(const HarmonicTerms& terms, const std::uint8_t* gathered,
                       std::span<const std::uint8_t> limits, std::uint8_t* excess) {
  constexpr std::array kByLevels = {find_excess<1>, find_excess<2>,
                                    find_excess<3>, find_excess<4>,
                                    find_excess<5>, find_excess<kMaxHarmonicLevels>};
  kByLevels[limits.size() - 1](terms, gathered, limits.data(), excess);
}

float add_terms(const HarmonicTerms& terms, Range added, const float* bounds, float* sums) {
  const int harmonics = terms.harmonics;
  const std::int32_t* rows = terms.row_at.data();
  auto greatest = hn::Zero(kFloats);
  for (int z = terms.z_count; z > 0; --z, rows += harmonics, sums += kPeakWindowHalfBins) {
    for (int lane = 0; lane < kPeakWindowHalfBins; lane += kFloatLanes) {
      auto sum = added.begin == 0 ? hn::Zero(kFloats) : hn::Load(kFloats, sums + lane);
      for (Index term = added.begin; term < added.end; ++term) {
        sum = hn::Add(sum, hn::Load(kFloats, bounds + rows[term] * kPeakWindowHalfBins + lane));
      }
      hn::Store(sum, kFloats, sums + lane);
      greatest = hn::Max(greatest, sum);
    }
  }
  return hn::GetLane(hn::MaxOfLanes(kFloats, greatest));
}

int list_at_least(const float* values, int count, float floor, std::int32_t* indices) {
  const auto floors = hn::Set(kFloats, floor);
  int listed = 0;
  for (int first = 0; first < count; first += kFloatLanes) {
    if (!hn::AllFalse(kFloats, hn::Ge(hn::Load(kFloats, values + first), floors))) {
      for (int index = first; index < first + kFloatLanes; ++index) {
        indices[listed] = index;
        listed += values[index] >= floor ? 1 : 0;
      }
    }
  }
  return listed;
}

}  // namespace
}  // namespace stretto::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stretto::cpu {
namespace {

HWY_EXPORT(gather_terms);
HWY_EXPORT(find_block_excess);
HWY_EXPORT(add_terms);
HWY_EXPORT(list_at_least);

HarmonicTerms::Term make_term(int k, int harmonics, const ZRows& z_rows, int first_row) {
  const auto reach = static_cast<int>(subharmonic(z_rows.max_z_index, k, harmonics));
  HarmonicTerms::Term term{k, z_rows.within(reach), first_row};
  for (int window = 0; window < 2; ++window) {
    const Index first = window * kPeakWindowHalfBins;
    for (int i = 0; i < kPeakWindowHalfBins; ++i) {
      term.shuffles[window][i] = static_cast<std::uint8_t>(subharmonic(first + i, k, harmonics) -
                                                           subharmonic(first, k, harmonics));
    }
  }
  return term;
}

}  // namespace

HarmonicTerms::HarmonicTerms(const AccelPlan& plan, const ZRows& z_rows)
    : harmonics(plan.settings.harmonics), z_count(2 * plan.max_z_index() + 1) {
  int gathered = 0;
  for (int h = 1; h <= harmonics; h *= 2) {
    for (int k = 1; k <= h; k += 2) {
      terms.push_back(make_term(k * (harmonics / h), harmonics, z_rows, gathered));
      gathered += static_cast<int>(terms.back().plane_rows.size());
    }
  }
  for (int z_index = -plan.max_z_index(); z_index <= plan.max_z_index(); ++z_index) {
    for (const Term& term : terms) {
      const int row = z_rows.row_of(static_cast<int>(subharmonic(z_index, term.k, harmonics)));
      row_at.push_back(term.first_row + row - static_cast<int>(term.plane_rows.begin));
    }
  }
}

void gather_block(const HarmonicTerms& terms, const PowerUpperBounds& plane, Index block,
                  int w_index, std::uint8_t* gathered) {
  HWY_DYNAMIC_DISPATCH(gather_terms)(terms, plane, block, w_index, gathered);
}

std::array<std::uint8_t, kBlockWindows> screen_windows(const HarmonicTerms& terms,
                                                       const std::uint8_t* gathered,
                                                       std::span<const std::uint8_t> limits) {
  using Window = std::array<std::uint64_t, kPeakWindowHalfBins / 8>;
  std::array<Window, Index{kMaxHarmonicLevels} * kBlockWindows> excess;
  HWY_DYNAMIC_DISPATCH(find_block_excess)
  (terms, gathered, limits, reinterpret_cast<std::uint8_t*>(excess.data()));
  std::array<std::uint8_t, kBlockWindows> flags{};
  for (int level = 0; level < std::ssize(limits); ++level) {
    for (int window = 0; window < kBlockWindows; ++window) {
      const auto [low, high] = excess[level * kBlockWindows + window];
      flags[window] |= static_cast<std::uint8_t>((low | high) != 0 ? 1 << level : 0);
    }
  }
  return flags;
}

float add_level(const HarmonicTerms& terms, int level, const float* bounds, float* sums) {
  return HWY_DYNAMIC_DISPATCH(add_terms)(terms, {(1 << level) / 2, 1 << level}, bounds, sums);
}

int list_points(const HarmonicTerms& terms, const float* sums, float floor, std::int32_t* indices) {
  return HWY_DYNAMIC_DISPATCH(list_at_least)(sums, terms.z_count * kPeakWindowHalfBins, floor,
                                             indices);
}

}  // namespace stretto::cpu
#endif
