// Each profile is stored twice in a row, so that any rotation of it is contiguous. Sums of rotated
// profiles, over sub-bands or over subints, stay in registers. Loads limit the speed.
#include <algorithm>
#include <vector>

#include "backend/parallel.hpp"
#include "backend/simd.hpp"
#include "backend/stages.hpp"
#include "stretto/fold/fold_stages.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "fold/fold_grid_search.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#ifndef STRETTO_FOLD_GRID_SEARCH_JOB
#define STRETTO_FOLD_GRID_SEARCH_JOB
namespace stretto::cpu {
namespace {

/// A sum may read and write this many floats past its last bin.
constexpr int kOverrun = 16;

struct ScanJob {
  const FoldScan& scan;
  const float* doubled;  ///< [subint][subband][2 * bins]
  Range dms;
  Range trials;
  float* powers;
};

}  // namespace
}  // namespace stretto::cpu
#endif

HWY_BEFORE_NAMESPACE();
namespace stretto::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<float, kOverrun> kFloats;
constexpr int kLanes = static_cast<int>(hn::MaxLanes(kFloats));

template <int Depth>
HWY_INLINE void add_vectors(const float* rows, std::span<const int> starts, float* to) {
  // Two accumulators per vector hide the latency of an addition.
  hn::Vec<decltype(kFloats)> even[Depth];
  hn::Vec<decltype(kFloats)> odd[Depth];
  const std::size_t first_pair = starts.size() % 2;
  STRETTO_UNROLL
  for (int i = 0; i < Depth; ++i) {
    even[i] = hn::Zero(kFloats);
    odd[i] = first_pair == 0 ? even[i] : hn::LoadU(kFloats, rows + starts[0] + i * kLanes);
  }
  for (std::size_t row = first_pair; row < starts.size(); row += 2) {
    STRETTO_UNROLL
    for (int i = 0; i < Depth; ++i) {
      even[i] = hn::Add(even[i], hn::LoadU(kFloats, rows + starts[row] + i * kLanes));
      odd[i] = hn::Add(odd[i], hn::LoadU(kFloats, rows + starts[row + 1] + i * kLanes));
    }
  }
  STRETTO_UNROLL
  for (int i = 0; i < Depth; ++i) {
    hn::StoreU(hn::Add(even[i], odd[i]), kFloats, to + i * kLanes);
  }
}

/// Sets to[bin] to the sum of rows[start + bin] over all `starts`.
HWY_INLINE void add_runs(const float* rows, std::span<const int> starts, int bins, float* to) {
  constexpr int kDepth = 4;
  int bin = 0;
  for (; bin + (kDepth - 1) * kLanes < bins; bin += kDepth * kLanes) {
    add_vectors<kDepth>(rows + bin, starts, to + bin);
  }
  for (; bin < bins; bin += kLanes) {
    add_vectors<1>(rows + bin, starts, to + bin);
  }
}

HWY_INLINE float power_of(const float* profile, int bins) {
  auto sum = hn::Zero(kFloats);
  for (int bin = 0; bin < bins; bin += kLanes) {
    const auto values =
        hn::IfThenElseZero(hn::FirstN(kFloats, bins - bin), hn::LoadU(kFloats, profile + bin));
    sum = hn::MulAdd(values, values, sum);
  }
  return hn::GetLane(hn::SumOfLanes(kFloats, sum));
}

void run_scan(const ScanJob& job) {
  const FoldScan& scan = job.scan;
  const int bins = scan.bins;
  const int subints = scan.subints();
  const int stride = 2 * bins;
  std::vector<int> subint_starts(job.trials.size() * subints);  // [trial][subint]
  for (Index i = 0; i < job.trials.size(); ++i) {
    const FoldTrial trial = scan.trials[job.trials.begin + i];
    for (int subint = 0; subint < subints; ++subint) {
      subint_starts[i * subints + subint] =
          subint * stride + bins - scan.drifts[subint].shift(trial, bins);
    }
  }
  std::vector<int> subband_starts(scan.subbands);
  std::vector<float> dedispersed(subints * stride + kOverrun);
  std::vector<float> profile(bins + kOverrun);
  for (Index dm = job.dms.begin; dm < job.dms.end; ++dm) {
    for (int subband = 0; subband < scan.subbands; ++subband) {
      subband_starts[subband] =
          subband * stride + scan.subband_shifts[dm * scan.subbands + subband];
    }
    for (int subint = 0; subint < subints; ++subint) {
      float* row = &dedispersed[Index{subint} * stride];
      add_runs(job.doubled + Index{subint} * scan.subbands * stride, subband_starts, bins, row);
      std::copy_n(row, bins, row + bins);
    }
    float* powers = job.powers + dm * std::ssize(scan.trials) + job.trials.begin;
    for (Index i = 0; i < job.trials.size(); ++i) {
      add_runs(dedispersed.data(), std::span(subint_starts).subspan(i * subints, subints), bins,
               profile.data());
      powers[i] = power_of(profile.data(), bins);
    }
  }
}

}  // namespace
}  // namespace stretto::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stretto::cpu {
namespace {

HWY_EXPORT(run_scan);

class CpuFoldGridSearch final : public FoldGridSearch {
 public:
  explicit CpuFoldGridSearch(int threads) : threads_(threads) {}

 private:
  void measure(const FoldScan& scan, std::span<float> powers) override {
    constexpr Index kJobTrials = 2048;
    constexpr Index kJobDms = 32;
    doubled_.resize(2 * scan.profiles.size() + kOverrun);
    for (Index first = 0; first < std::ssize(scan.profiles); first += scan.bins) {
      std::copy_n(&scan.profiles[first], scan.bins, &doubled_[2 * first]);
      std::copy_n(&scan.profiles[first], scan.bins, &doubled_[2 * first + scan.bins]);
    }
    const Index pieces = ceil_div(std::ssize(scan.trials), kJobTrials);
    parallel_items(threads_, pieces * ceil_div(scan.dms(), kJobDms), [&](Index item, int) {
      const Index dm = item / pieces * kJobDms;
      const Index trial = item % pieces * kJobTrials;
      HWY_DYNAMIC_DISPATCH(run_scan)
      ({scan, doubled_.data(), intersect({dm, dm + kJobDms}, {0, scan.dms()}),
        intersect({trial, trial + kJobTrials}, {0, std::ssize(scan.trials)}), powers.data()});
    });
  }

  int threads_;
  std::vector<float> doubled_;
};

}  // namespace

template <>
std::unique_ptr<FoldGridSearch> Stages::make<FoldGridSearch>(const Context& context,
                                                             const FoldGridSearch::Spec& /*spec*/) {
  return std::make_unique<CpuFoldGridSearch>(context.threads);
}

}  // namespace stretto::cpu
#endif
