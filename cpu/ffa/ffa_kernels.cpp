// The merges run depth first, so all but the last work within the cache. The last hands each
// profile straight to the boxcars. Unaligned loads from the L1 cache, and the first fold's
// scattered ones, limit the speed.
#include "ffa/ffa_kernels.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "backend/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ffa/ffa_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace stretto::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, 16>;
constexpr int kLanes = static_cast<int>(hn::MaxLanes(Floats()));
constexpr int kStripVectors = kRepeatedBins / kLanes;

void fold_segment(const FfaJob& job, int segment, float* row) {
  constexpr int kBits = FfaGrid::kFractionBits;
  const Floats floats;
  const FfaGrid& grid = job.band.grid;
  const double period = grid.period_samples(job.coarse);
  const auto step = static_cast<int>(FfaGrid::fixed(period / grid.bins));
  HWY_ALIGN float picked[kMaxFfaBins];
  const auto sum_at = [&](Index place) {
    return job.sums[std::min<Index>(place >> kBits, grid.samples - 1)];
  };
  std::fill_n(row, grid.bins, 0.0F);
  for (Index turn = grid.first_turn(job.coarse, segment);
       turn < grid.first_turn(job.coarse, segment + 1); ++turn) {
    const Index start = FfaGrid::fixed(static_cast<double>(turn) * period);
    const float first_sum = sum_at(start);
    const auto slope = hn::Set(floats, (sum_at(start + Index{step} * grid.bins) - first_sum) /
                                           static_cast<float>(grid.bins));
    // Plain loads are faster than a gather instruction on many processors.
    if ((start + Index{step} * grid.bins) >> kBits < grid.samples) {
#pragma GCC unroll 8
      for (Index bin = 0, place = start; bin < grid.bins; ++bin, place += step) {
        picked[bin] = job.sums[place >> kBits];
      }
    } else {
      for (Index bin = 0; bin < grid.bins; ++bin) {
        picked[bin] = sum_at(start + bin * step);
      }
    }
    auto bins = hn::Iota(floats, 0);
    for (int bin = 0; bin < grid.bins; bin += kLanes) {
      const auto sums = hn::Sub(hn::Load(floats, picked + bin), hn::Set(floats, first_sum));
      hn::Store(hn::Add(hn::Load(floats, row + bin), hn::NegMulAdd(slope, bins, sums)), floats,
                row + bin);
      bins = hn::Add(bins, hn::Set(floats, kLanes));
    }
  }
  std::copy_n(row, kRepeatedBins, row + grid.bins);
}

using Shifts = std::array<int, kMaxFfaRadix>;

/// Adds `radix` rows that lie `stride` floats apart, each delayed by its shift.
void add_rows(const float* rows, Index stride, int radix, const Shifts& shifts, int bins,
              float* out) {
  const Floats floats;
  for (int bin = 0; bin < bins; bin += kRepeatedBins) {
    hn::Vec<Floats> sums[kStripVectors];
    STRETTO_UNROLL
    for (int i = 0; i < kStripVectors; ++i) {
      sums[i] = hn::Zero(floats);
    }
    for (int row = 0; row < radix; ++row) {
      const float* from = rows + row * stride + ((bin - shifts[row]) & (bins - 1));
      STRETTO_UNROLL
      for (int i = 0; i < kStripVectors; ++i) {
        sums[i] = hn::Add(sums[i], hn::LoadU(floats, from + i * kLanes));
      }
    }
    STRETTO_UNROLL
    for (int i = 0; i < kStripVectors; ++i) {
      hn::Store(sums[i], floats, out + bin + i * kLanes);
    }
  }
}

class Boxcars {
 public:
  explicit Boxcars(int bins) : bins_(bins) {
    for (int width = 1; width <= widest_boxcar(bins); width = next_boxcar(width)) {
      const float share = static_cast<float>(width) / static_cast<float>(bins);
      widths_[count_] = width;
      scales_[count_++] = 1.0F / std::sqrt(share * (1.0F - share));
    }
  }

  /// Returns the best, or an S/N of 0 if none exceeds `least`. `row` has room for two turns.
  FfaPeak best(float* row, float least) const {
    const Floats floats;
    std::copy_n(row, widest_boxcar(bins_), row + bins_);
    FfaPeak peak;
    for (int first = 0; first < count_; first += kAtOnce) {
      hn::Vec<Floats> highest[kAtOnce];
      STRETTO_UNROLL
      for (int i = 0; i < kAtOnce; ++i) {
        highest[i] = hn::Zero(floats);
      }
      for (int bin = 0; bin < bins_; bin += kLanes) {
        const auto starts = hn::Load(floats, row + bin);
        STRETTO_UNROLL
        for (int i = 0; i < kAtOnce; ++i) {
          highest[i] = hn::Max(highest[i],
                               hn::Sub(hn::LoadU(floats, row + widths_[first + i] + bin), starts));
        }
      }
      STRETTO_UNROLL
      for (int i = 0; i < kAtOnce; ++i) {
        const auto snrs = hn::Mul(highest[i], hn::Set(floats, scales_[first + i]));
        if (!hn::AllFalse(floats, hn::Gt(snrs, hn::Set(floats, least)))) {
          least = hn::GetLane(hn::MaxOfLanes(floats, snrs));
          peak = {least, 0, first + i};
        }
      }
    }
    return peak;
  }

 private:
  /// So many widths share each load of their start. Those beyond count_ are 0, and never win.
  static constexpr int kAtOnce = 4;
  static_assert(kMaxBoxcars % kAtOnce == 0);

  int bins_;
  int count_ = 0;
  std::array<int, kMaxBoxcars> widths_{};
  std::array<float, kMaxBoxcars> scales_{};
};

/// Merges the segments that make up one segment after `merges` merges. It has `frequencies`
/// profiles, which go to `place(frequency)`; `done(frequency)` is called after each.
template <class Place, class Done>
void merge_segment(const FfaJob& job, int merges, int segment, int frequencies, float* scratch,
                   const Place& place, const Done& done);

/// Fills the rows of one segment after `merges` merges.
void make_segment(const FfaJob& job, int merges, int segment, int frequencies, float* scratch,
                  float* rows) {
  const int bins = job.band.grid.bins;
  if (merges == 0) {
    fold_segment(job, segment, rows);
    return;
  }
  const auto place = [=](int frequency) { return rows + frequency * row_floats(bins); };
  merge_segment(job, merges, segment, frequencies, scratch, place, [=](int frequency) {
    std::copy_n(place(frequency), kRepeatedBins, place(frequency) + bins);
  });
}

template <class Place, class Done>
void merge_segment(const FfaJob& job, int merges, int segment, int frequencies, float* scratch,
                   const Place& place, const Done& done) {
  const FfaGrid& grid = job.band.grid;
  const int radix = job.band.radices[merges - 1];
  const int coarser = frequencies / radix;
  const Index stride = coarser * row_floats(grid.bins);
  std::array<Shifts, kMaxFfaRadix> shifts{};
  for (int part = 0; part < radix; ++part) {
    make_segment(job, merges - 1, segment * radix + part, coarser, scratch + radix * stride,
                 scratch + part * stride);
    for (int finer = 0; finer < radix; ++finer) {
      shifts[finer][part] = grid.shift(radix, finer, segment * radix + part);
    }
  }
  for (int frequency = 0; frequency < frequencies; ++frequency) {
    add_rows(scratch + frequency / radix * row_floats(grid.bins), stride, radix,
             shifts[frequency % radix], grid.bins, place(frequency));
    done(frequency);
  }
}

}  // namespace

void fold_and_score_job(const FfaJob& job) {
  const FfaGrid& grid = job.band.grid;
  const Boxcars boxcars(grid.bins);
  const Index first = (job.coarse - job.band.coarse.begin) * grid.segments;
  float* row = job.scratch;
  float least = 0.0F;
  merge_segment(
      job, static_cast<int>(job.band.radices.size()), 0, grid.segments, row + 2 * Index{grid.bins},
      [=](int /*trial*/) { return row; },
      [&](int trial) {
        least = (first + trial) % kFfaCellTrials == 0 ? 0.0F : least;
        job.peaks[trial] = boxcars.best(row, least);
        least = std::max(least, job.peaks[trial].snr);
      });
}

}  // namespace stretto::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stretto::cpu {
namespace {

HWY_EXPORT(fold_and_score_job);

}  // namespace

Index ffa_scratch_floats(const FfaBand& band) {
  Index floats = 2 * Index{band.grid.bins};
  Index frequencies = 1;
  for (const int radix : band.radices) {
    frequencies *= radix;
    floats += frequencies * row_floats(band.grid.bins);
  }
  return floats;
}

void fold_and_score(const FfaJob& job) {
  HWY_DYNAMIC_DISPATCH(fold_and_score_job)(job);
}

}  // namespace stretto::cpu
#endif
