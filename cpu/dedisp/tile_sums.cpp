// Sums accumulate in registers, a strip of 8 vectors at a time. Partial sums are 16-bit integers
// where they fit, and are widened only once per batch of groups. The speed is limited by unaligned
// loads from the L2 cache.
#include "dedisp/tile_sums.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>

#include "backend/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dedisp/tile_sums.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace stretto::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr int kTileSamples = TileProgram::kSamples;
constexpr int kStripVectors = 8;

template <class Partial>
using Partials = hn::CappedTag<Partial, kAlignment / sizeof(Partial)>;

template <class Partial>
constexpr int kLanes = static_cast<int>(hn::MaxLanes(Partials<Partial>()));

template <class Partial>
using Total = std::conditional_t<std::is_same_v<Partial, float>, float, std::uint32_t>;

template <class Partial, class Sample>
HWY_INLINE auto load_widened(const Sample* from) {
  const Partials<Partial> tag;
  if constexpr (std::is_same_v<Sample, Partial>) {
    return hn::LoadU(tag, from);
  } else {
    return hn::PromoteTo(tag, hn::LoadU(hn::Rebind<Sample, Partials<Partial>>(), from));
  }
}

/// Adds `Vectors` vectors of each row, from sample `first`, into `out`. `overwrite` starts from 0.
template <class Sample, class Partial, int Vectors>
HWY_INLINE void sum_rows(std::span<const Sample* const> rows, int first, bool overwrite,
                         Partial* out) {
  const Partials<Partial> tag;
  hn::Vec<decltype(tag)> sums[Vectors];
  STRETTO_UNROLL
  for (int i = 0; i < Vectors; ++i) {
    sums[i] = overwrite ? hn::Zero(tag) : hn::Load(tag, out + first + i * kLanes<Partial>);
  }
  for (const Sample* row : rows) {
    STRETTO_UNROLL
    for (int i = 0; i < Vectors; ++i) {
      sums[i] = hn::Add(sums[i], load_widened<Partial>(row + first + i * kLanes<Partial>));
    }
  }
  STRETTO_UNROLL
  for (int i = 0; i < Vectors; ++i) {
    hn::Store(sums[i], tag, out + first + i * kLanes<Partial>);
  }
}

Range channels_of(const TileJob& job, Index group) {
  const int size = job.patterns.group_channels;
  return intersect({group * size, (group + 1) * size}, {0, job.plan.layout().channels});
}

template <class Sample, class Partial>
HWY_INLINE void sum_piece(const TileJob& job, TileProgram::Piece piece, Range channels,
                          Partial* out) {
  constexpr int kStrip = kStripVectors * kLanes<Partial>;
  constexpr Index kRowsAtOnce = 16;
  const std::int32_t* offset =
      &job.patterns.offsets[Index{piece.pattern} * job.patterns.group_channels];
  for (Index channel = channels.begin; channel < channels.end;) {
    const bool overwrite = channel == channels.begin;
    std::array<const Sample*, kRowsAtOnce> pointers;
    const std::span rows(pointers.data(), std::min(kRowsAtOnce, channels.end - channel));
    for (const Sample*& row : rows) {
      row = job.history.at<Sample>(channel++, job.position + piece.shift + *offset++);
    }
    int first = 0;
    for (; first + kStrip <= piece.length; first += kStrip) {
      sum_rows<Sample, Partial, kStripVectors>(rows, first, overwrite, out);
    }
    for (; first < piece.length; first += 2 * kLanes<Partial>) {
      sum_rows<Sample, Partial, 2>(rows, first, overwrite, out);
    }
  }
}

/// The history's rows are far apart, and each read is too short to start the hardware prefetcher.
template <class Sample>
HWY_INLINE void prefetch_channels(const TileJob& job, int group, Range channels) {
  const auto [low, high] = std::minmax(job.patterns.use(group, job.block.rows.begin).shift,
                                       job.patterns.use(group, job.block.rows.end - 1).shift);
  constexpr auto kLine = static_cast<int>(kAlignment / kBytes<Sample>);
  const int count = std::min(high - low + kTileSamples + kLine, TileProgram::kLongestPiece);
  for (Index channel = channels.begin; channel < channels.end; ++channel) {
    const Sample* from = job.history.at<Sample>(channel, job.position + low);
    for (int t = 0; t < count; t += kLine) {
      __builtin_prefetch(from + t, 0, 2);
    }
  }
}

template <class Sample, class Partial>
void sum_pieces(const TileJob job, std::span<const TileProgram::Piece> pieces) {
  const auto group_of = [&](Index piece) {
    return job.patterns.patterns[pieces[piece].pattern].group;
  };
  auto* out = reinterpret_cast<Partial*>(job.partials);
  for (Index first = 0, end = 0; first < std::ssize(pieces); first = end) {
    const int group = group_of(first);
    while (end < std::ssize(pieces) && group_of(end) == group) {
      ++end;
    }
    // Each piece prefetches part of the next group, so that memory latency overlaps the additions.
    Range ahead = group + 1 < job.patterns.groups ? channels_of(job, group + 1) : Range{};
    const Index share = ceil_div(job.patterns.group_channels, end - first);
    for (const TileProgram::Piece piece : pieces.subspan(first, end - first)) {
      if (!ahead.empty()) {
        prefetch_channels<Sample>(job, group + 1, intersect(ahead, {0, ahead.begin + share}));
        ahead.begin += share;
      }
      sum_piece<Sample>(job, piece, channels_of(job, group), out);
      out += piece.length;
    }
  }
}

/// Adds one row from each group to a strip of one trial's totals. Float sums start from the running
/// total, so that the order of additions does not depend on the batch size.
template <class Partial>
HWY_INLINE void add_groups(const Partial* partials, const std::int32_t* offsets, int groups,
                           Total<Partial>* totals) {
  constexpr bool kNarrow = sizeof(Partial) < sizeof(Total<Partial>);
  const Partials<Partial> tag;
  hn::Vec<decltype(tag)> sums[kStripVectors];
  STRETTO_UNROLL
  for (int i = 0; i < kStripVectors; ++i) {
    if constexpr (kNarrow) {
      sums[i] = hn::Zero(tag);
    } else {
      sums[i] = hn::Load(tag, totals + i * kLanes<Partial>);
    }
  }
  for (int group = 0; group < groups; ++group) {
    const Partial* from = partials + offsets[group];
    STRETTO_UNROLL
    for (int i = 0; i < kStripVectors; ++i) {
      sums[i] = hn::Add(sums[i], hn::LoadU(tag, from + i * kLanes<Partial>));
    }
  }
  if constexpr (kNarrow) {
    constexpr int kStrip = kStripVectors * kLanes<Partial>;
    alignas(kAlignment) std::array<Partial, kStrip> narrow;
    STRETTO_UNROLL
    for (int i = 0; i < kStripVectors; ++i) {
      hn::Store(sums[i], tag, &narrow[i * kLanes<Partial>]);
    }
    const Partials<std::uint32_t> wide;
    STRETTO_UNROLL
    for (int t = 0; t < kStrip; t += kLanes<std::uint32_t>) {
      hn::Store(hn::Add(hn::Load(wide, totals + t), load_widened<std::uint32_t>(&narrow[t])), wide,
                totals + t);
    }
  } else {
    STRETTO_UNROLL
    for (int i = 0; i < kStripVectors; ++i) {
      hn::Store(sums[i], tag, totals + i * kLanes<Partial>);
    }
  }
}

template <class Partial>
void add_batch(const TileJob& job, const TileProgram::Batch batch) {
  const auto* partials = reinterpret_cast<const Partial*>(job.partials);
  auto* totals = reinterpret_cast<Total<Partial>*>(job.totals);
  const Index trials = job.series.rows();
  const Index samples = job.series.columns();
  for (Index first = 0; first < samples; first += kStripVectors * kLanes<Partial>) {
    for (Index trial = 0; trial < trials; ++trial) {
      add_groups(partials + first, batch.offsets + trial * batch.groups, batch.groups,
                 totals + trial * kTileSamples + first);
    }
  }
}

template <class Sum>
void write_series(const TileJob& job) {
  const double bias = 1.0 * sample_bias(job.plan.layout().type) * job.plan.summed_channels() *
                      job.plan.downsample();
  const auto downsample = static_cast<float>(job.plan.downsample());
  const Index samples = job.series.columns();
  for (Index trial = 0; trial < job.series.rows(); ++trial) {
    const Sum* totals = reinterpret_cast<const Sum*>(job.totals) + trial * kTileSamples;
    float* series = job.series.row_data(trial);
    for (Index t = 0; t < samples; ++t) {
      if constexpr (std::is_same_v<Sum, float>) {
        series[t] = totals[t] / downsample;
      } else {
        series[t] = static_cast<float>(totals[t] - bias) / downsample;
      }
    }
  }
}

template <class Sample, class Partial>
void sum_tile_as(const TileJob& job) {
  std::memset(job.totals, 0, job.series.rows() * kTileSamples * sizeof(Total<Partial>));
  for (const TileProgram::Batch& batch : job.block.batches) {
    sum_pieces<Sample, Partial>(job, batch.pieces);
    add_batch<Partial>(job, batch);
  }
  write_series<Total<Partial>>(job);
}

void sum_any_tile(const TileJob& job, const SumStorage& storage) {
  switch (storage.sample) {
    case Storage::u8:
      return sum_tile_as<std::uint8_t, std::uint16_t>(job);
    case Storage::u16:
      return storage.partial == Storage::u16 ? sum_tile_as<std::uint16_t, std::uint16_t>(job)
                                             : sum_tile_as<std::uint16_t, std::uint32_t>(job);
    case Storage::u32:
      return sum_tile_as<std::uint32_t, std::uint32_t>(job);
    case Storage::f32:
      return sum_tile_as<float, float>(job);
  }
}

}  // namespace
}  // namespace stretto::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stretto::cpu {
namespace {

HWY_EXPORT(sum_any_tile);

}  // namespace

SumStorage::SumStorage(const DedispersionPlan& plan, const DelayPatterns& patterns) {
  if (plan.sum_type() == SumType::real) {
    return;
  }
  constexpr Index kLargestU8 = std::numeric_limits<std::uint8_t>::max();
  constexpr Index kLargestU16 = std::numeric_limits<std::uint16_t>::max();
  const Index largest = plan.largest_sample();
  const Index groups_in_u16 = kLargestU16 / (largest * patterns.group_channels);
  if (groups_in_u16 >= 2) {
    sample = largest <= kLargestU8 ? Storage::u8 : Storage::u16;
    partial = Storage::u16;
    max_groups = static_cast<int>(std::min<Index>(max_groups, groups_in_u16));
  } else {
    sample = largest <= kLargestU16 ? Storage::u16 : Storage::u32;
    partial = Storage::u32;
  }
}

void sum_tile(const TileJob& job, const SumStorage& storage) {
  HWY_DYNAMIC_DISPATCH(sum_any_tile)(job, storage);
}

}  // namespace stretto::cpu
#endif
