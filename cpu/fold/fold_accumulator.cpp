// A job folds one step of 16 sub-bands for up to 16 folds, in tiles of 512 samples. It sums a
// sub-band's channels for every fold while they are in the cache. The sums are then transposed, so
// that each vector lane is a sub-band and all lanes share the bin edges. Each phase bin receives
// the difference between the prefix sums at its two edges.
#include "stretto/fold/fold_stages.hpp"

#include <algorithm>
#include <array>

#include "backend/parallel.hpp"
#include "backend/simd.hpp"
#include "backend/stages.hpp"
#include "dedisp/channel_history.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "fold/fold_accumulator.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "backend/transpose-inl.hpp"

#ifndef STRETTO_FOLD_ACCUMULATOR_JOB
#define STRETTO_FOLD_ACCUMULATOR_JOB
namespace stretto::cpu {
namespace {

constexpr int kTileSamples = 512;
constexpr int kJobSubbands = 16;
constexpr int kJobFolds = 16;
/// The row stride of the sub-band series. One cache line of padding spreads rows over cache sets.
constexpr Index kSeriesStride = kTileSamples + 16;

/// A value for each sub-band of a job.
using SubbandValues = std::array<double, kJobSubbands>;

struct FoldJob {
  const FoldBatch& batch;
  const ChannelHistory& history;
  Range spectra;
  Range folds;
  int group;                ///< Which group of kJobSubbands sub-bands to fold.
  const BinEdges* edges;    ///< [fold]
  const Index* first_bins;  ///< [fold]: the offset of its bins + 1 entries in `sums`.
  SubbandValues* sums;      ///< This group's sums.
  double* exposures;        ///< Indexed like `sums`. Null except for group 0.
  float* series;            ///< Scratch: [kJobFolds][kJobSubbands][kSeriesStride]
  SubbandValues* running;   ///< Scratch: [kTileSamples + 2]
};

Storage storage_of(const RawLayout& layout) {
  return sample_bits(layout.type) <= 8 ? Storage::u8 : Storage::f32;
}

}  // namespace
}  // namespace stretto::cpu
#endif

HWY_BEFORE_NAMESPACE();
namespace stretto::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// The number of vectors of consecutive samples that are summed at once, in registers.
constexpr int kDepth = 8;

/// The delayed channels of one sub-band for one fold, starting at `position` in the history.
struct Channels {
  const ChannelHistory& history;
  Range channels;
  const int* delays;
  Index position;

  template <class Sample>
  const Sample* row(Index channel, int first) const {
    return history.at<Sample>(channel, position + delays[channel]) + first;
  }
};

void sum_bytes(const Channels& from, int bias, int samples, float* HWY_RESTRICT series) {
  constexpr Index kMaxAddends = 256;
  const hn::CappedTag<std::uint16_t, 32> shorts;
  const hn::Rebind<std::uint8_t, decltype(shorts)> bytes;
  constexpr int kLanes = static_cast<int>(hn::MaxLanes(shorts));
  constexpr int kWidth = kDepth * kLanes;
  for (int first = 0; first < samples; first += kWidth) {
    alignas(kAlignment) std::array<std::uint16_t, kWidth> partial;
    std::array<int, kWidth> totals;
    totals.fill(-bias * static_cast<int>(from.channels.size()));
    for (Index low = from.channels.begin; low < from.channels.end; low += kMaxAddends) {
      hn::Vec<decltype(shorts)> sums[kDepth];
      STRETTO_UNROLL
      for (auto& sum : sums) {
        sum = hn::Zero(shorts);
      }
      const Index end = std::min(low + kMaxAddends, from.channels.end);
      for (Index channel = low; channel < end; ++channel) {
        const auto* row = from.row<std::uint8_t>(channel, first);
        STRETTO_UNROLL
        for (int i = 0; i < kDepth; ++i) {
          sums[i] = hn::Add(sums[i], hn::PromoteTo(shorts, hn::LoadU(bytes, row + i * kLanes)));
        }
      }
      STRETTO_UNROLL
      for (int i = 0; i < kDepth; ++i) {
        hn::Store(sums[i], shorts, &partial[i * kLanes]);
      }
      for (int i = 0; i < kWidth; ++i) {
        totals[i] += partial[i];
      }
    }
    for (int i = 0; i < kWidth; ++i) {
      series[first + i] = static_cast<float>(totals[i]);
    }
  }
}

void sum_floats(const Channels& from, int samples, float* series) {
  const hn::CappedTag<float, 16> floats;
  constexpr int kLanes = static_cast<int>(hn::MaxLanes(floats));
  for (int first = 0; first < samples; first += kDepth * kLanes) {
    hn::Vec<decltype(floats)> sums[kDepth];
    STRETTO_UNROLL
    for (auto& sum : sums) {
      sum = hn::Zero(floats);
    }
    for (Index channel = from.channels.begin; channel < from.channels.end; ++channel) {
      const auto* row = from.row<float>(channel, first);
      STRETTO_UNROLL
      for (int i = 0; i < kDepth; ++i) {
        sums[i] = hn::Add(sums[i], hn::LoadU(floats, row + i * kLanes));
      }
    }
    STRETTO_UNROLL
    for (int i = 0; i < kDepth; ++i) {
      hn::Store(sums[i], floats, series + first + i * kLanes);
    }
  }
}

/// In registers, a SubbandValues takes kVectors vectors of doubles.
constexpr hn::CappedTag<double, kJobSubbands> kDoubles;
constexpr int kDoubleLanes = static_cast<int>(hn::MaxLanes(kDoubles));
constexpr int kVectors = kJobSubbands / kDoubleLanes;
using Doubles = hn::Vec<decltype(kDoubles)>;

HWY_INLINE Doubles load(const SubbandValues& values, int vector) {
  return hn::Load(kDoubles, &values[vector * kDoubleLanes]);
}

HWY_INLINE void store(Doubles from, SubbandValues& values, int vector) {
  hn::Store(from, kDoubles, &values[vector * kDoubleLanes]);
}

/// Writes running[t], the sum of the samples before t, and adds the samples' squares to `squares`.
void accumulate(const float* series, int samples, SubbandValues* running, SubbandValues& squares) {
  const hn::CappedTag<float, kJobSubbands> floats;
  const hn::Rebind<float, decltype(kDoubles)> narrow;
  constexpr int kSide = static_cast<int>(hn::MaxLanes(floats));
  Doubles sums[kVectors];
  Doubles powers[kVectors];
  for (int v = 0; v < kVectors; ++v) {
    sums[v] = powers[v] = hn::Zero(kDoubles);
  }
  running[0] = {};
  for (int first = 0; first < samples; first += kSide) {
    alignas(kAlignment) float by_time[kSide][kJobSubbands];
    for (int low = 0; low < kJobSubbands; low += kSide) {
      hn::Vec<decltype(floats)> square[kSide];
      STRETTO_UNROLL
      for (int i = 0; i < kSide; ++i) {
        square[i] = hn::Load(floats, series + (low + i) * kSeriesStride + first);
      }
      transpose(floats, square);
      STRETTO_UNROLL
      for (int i = 0; i < kSide; ++i) {
        hn::Store(square[i], floats, &by_time[i][low]);
      }
    }
    for (int i = 0; i < std::min(kSide, samples - first); ++i) {
      STRETTO_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        const Doubles value =
            hn::PromoteTo(kDoubles, hn::Load(narrow, &by_time[i][v * kDoubleLanes]));
        sums[v] = hn::Add(sums[v], value);
        powers[v] = hn::MulAdd(value, value, powers[v]);
        store(sums[v], running[first + i + 1], v);
      }
    }
  }
  running[samples + 1] = running[samples];
  for (int v = 0; v < kVectors; ++v) {
    store(hn::Add(load(squares, v), powers[v]), squares, v);
  }
}

/// Adds a tile to the phase bins, starting in `segment` (see BinEdges). Returns the last segment.
int deposit(const FoldJob& job, Index fold, int first, int samples, int segment) {
  const BinEdges edges = job.edges[fold];
  const int bins = job.batch.specs[fold].bins;
  SubbandValues* const sums = job.sums + job.first_bins[fold];
  double* const exposures = job.exposures ? job.exposures + job.first_bins[fold] : nullptr;
  const SubbandValues* const running = job.running;
  Doubles before[kVectors];
  for (auto& sum : before) {
    sum = hn::Zero(kDoubles);
  }
  double time_before = 0.0;
  for (int bin = (edges.first_bin + segment) % bins;;
       ++segment, bin = bin + 1 < bins ? bin + 1 : 0) {
    const double time = std::clamp<double>(edges.time(segment + 1) - first, 0.0, samples);
    const int whole = static_cast<int>(time);
    const Doubles fraction = hn::Set(kDoubles, time - whole);
    STRETTO_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      const Doubles low = load(running[whole], v);
      const Doubles sum = hn::MulAdd(fraction, hn::Sub(load(running[whole + 1], v), low), low);
      store(hn::Add(load(sums[bin], v), hn::Sub(sum, before[v])), sums[bin], v);
      before[v] = sum;
    }
    if (exposures != nullptr) {
      exposures[bin] += time - time_before;
      exposures[bins] += whole == samples ? samples : 0;
      time_before = time;
    }
    if (whole == samples) {
      return segment;
    }
  }
}

void run_job(const FoldJob& job) {
  const FoldBatch& batch = job.batch;
  const auto series_of = [&](Index fold, int row) {
    return job.series + ((fold - job.folds.begin) * kJobSubbands + row) * kSeriesStride;
  };
  const int rows = std::min(kJobSubbands, batch.geometry.subbands - job.group * kJobSubbands);
  std::array<int, kJobFolds> segments{};
  for (int first = 0; first < job.spectra.size(); first += kTileSamples) {
    const int samples = std::min(kTileSamples, static_cast<int>(job.spectra.size()) - first);
    const Index position = job.history.position(job.spectra.begin + first);
    for (int row = 0; row < rows; ++row) {
      const Range channels = batch.geometry.channels_of(job.group * kJobSubbands + row);
      for (Index fold = job.folds.begin; fold < job.folds.end; ++fold) {
        const Channels from{job.history, channels, &batch.delays[fold * batch.layout.channels],
                            position};
        if (storage_of(batch.layout) == Storage::u8) {
          sum_bytes(from, sample_bias(batch.layout.type), samples, series_of(fold, row));
        } else {
          sum_floats(from, samples, series_of(fold, row));
        }
      }
    }
    for (Index fold = job.folds.begin; fold < job.folds.end; ++fold) {
      accumulate(series_of(fold, 0), samples, job.running, job.sums[job.first_bins[fold + 1] - 1]);
      int& segment = segments[fold - job.folds.begin];
      segment = deposit(job, fold, first, samples, segment);
    }
  }
}

}  // namespace
}  // namespace stretto::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stretto::cpu {
namespace {

HWY_EXPORT(run_job);

constexpr Index kRunningSums = kTileSamples + 2;

Index groups_of(const FoldBatch& batch) {
  return ceil_div(batch.geometry.subbands, kJobSubbands);
}

Index history_samples(const FoldBatch& batch) {
  return batch.geometry.step_samples() + batch.sweep;
}

Index series_floats(const FoldBatch& batch) {
  return Index{std::min(kJobFolds, batch.folds())} * kJobSubbands * kSeriesStride;
}

std::vector<Index> first_bins_of(const FoldBatch& batch) {
  std::vector<Index> firsts = batch.first_sums;
  for (Index& first : firsts) {
    first /= batch.geometry.subbands + 1;
  }
  return firsts;
}

class CpuFoldAccumulator final : public FoldAccumulator {
 public:
  CpuFoldAccumulator(const Context& context, const FoldBatch& batch)
      : threads_(context.threads),
        batch_(batch),
        history_(context, batch.layout, 1, storage_of(batch.layout), history_samples(batch),
                 kTileSamples),
        first_bins_(first_bins_of(batch)),
        sums_(context.ledger, groups_of(batch) * first_bins_.back()),
        exposures_(context.ledger, first_bins_.back()),
        series_(context, series_floats(batch)),
        running_(context, kRunningSums) {
    for (int thread = 0; thread < threads_; ++thread) {
      std::fill_n(series_[thread], series_floats(batch), 0.0F);  // Some rows may have no sub-band.
    }
    clear();
  }

  void load(Index first_spectrum, DeviceRows<const std::byte> spectra) override {
    history_.load(first_spectrum, spectra);
  }

  void add(Range spectra) override {
    require(history_.held().begin <= spectra.begin && !spectra.empty() &&
                history_.held().end == spectra.end + batch_.sweep,
            "a step and its sweep must be the last that was loaded");
    const std::vector<BinEdges> edges = batch_.edges(spectra);
    const Index shares = ceil_div(batch_.folds(), kJobFolds);
    parallel_items(threads_, groups_of(batch_) * shares, [&](Index item, int thread) {
      const Index group = item / shares;
      const Range folds{batch_.folds() * (item % shares) / shares,
                        batch_.folds() * (item % shares + 1) / shares};
      HWY_DYNAMIC_DISPATCH(run_job)
      ({batch_, history_, spectra, folds, static_cast<int>(group), edges.data(), first_bins_.data(),
        &sums_[group * first_bins_.back()], group == 0 ? exposures_.data() : nullptr,
        series_[thread], running_[thread]});
    });
  }

  void take(std::span<double> sums) override {
    require(std::ssize(sums) == batch_.first_sums.back(), "each sum needs a place");
    double* next = sums.data();
    for (int fold = 0; fold < batch_.folds(); ++fold) {
      for (int subband = 0; subband < batch_.geometry.subbands; ++subband) {
        const SubbandValues* own = &sums_[subband / kJobSubbands * first_bins_.back()];
        for (Index bin = first_bins_[fold]; bin < first_bins_[fold + 1]; ++bin) {
          *next++ = own[bin][subband % kJobSubbands];
        }
      }
      next = std::copy(exposures_.data() + first_bins_[fold],
                       exposures_.data() + first_bins_[fold + 1], next);
    }
    clear();
  }

 private:
  void clear() {
    std::ranges::fill(sums_.span(), SubbandValues{});
    std::ranges::fill(exposures_.span(), 0.0);
  }

  int threads_;
  const FoldBatch& batch_;
  ChannelHistory history_;
  std::vector<Index> first_bins_;  // [fold], and then the total.
  Array<SubbandValues> sums_;      // [group][fold][bin]
  Array<double> exposures_;        // [fold][bin]
  PerThread<float> series_;
  PerThread<SubbandValues> running_;
};

}  // namespace

template <>
std::unique_ptr<FoldAccumulator> Stages::make<FoldAccumulator>(const Context& context,
                                                               const FoldBatch& batch) {
  return std::make_unique<CpuFoldAccumulator>(context, batch);
}

template <>
Footprint Stages::footprint<FoldAccumulator>(int threads, const FoldBatch& batch) {
  const Index bins = first_bins_of(batch).back();
  return {ChannelHistory::bytes(batch.layout.channels, storage_of(batch.layout),
                                history_samples(batch), kTileSamples) +
          Array<SubbandValues>::bytes(groups_of(batch) * bins) + Array<double>::bytes(bins) +
          PerThread<float>::bytes(threads, series_floats(batch)) +
          PerThread<SubbandValues>::bytes(threads, kRunningSums)};
}

}  // namespace stretto::cpu
#endif
