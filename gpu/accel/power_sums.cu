// A thread sums 8 half bins, kThreads apart. Every number of harmonics divides kThreads, so a
// term's 8 loads are at constant offsets from one address. It sums the codes first, and the powers
// only if those pass. The rate of loads limits the speed.
#include <algorithm>
#include <array>

#include "accel/power_sums.hpp"
#include "backend/argmax_key.cuh"

namespace stretto::gpu {
namespace {

constexpr int kThreads = 256;
constexpr int kSumsPerThread = 8;
constexpr int kSumsPerBlock = kSumsPerThread * kThreads;
/// A key's point holds the trial in this many low bits, and the half bin within the window above.
constexpr int kTrialBits = 28;
/// The peaks that one download takes.
constexpr Index kMaxListed = Index{1} << 16;

}  // namespace

/// The best point so far of each window and level.
struct Bests {
  ArgmaxKey* keys;  // [level][window]
  Range half_bins;
  Range windows;
  Index first_trial;
  float thresholds[kMaxHarmonicLevels];
  int code_thresholds[kMaxHarmonicLevels];  ///< The codes of a sum that passes reach these.

  __device__ void offer(int level, Index half_bin, Index trial, float power) const {
    if (power > thresholds[level] && half_bins.contains(half_bin)) {
      const auto point = static_cast<unsigned>(half_bin % kPeakWindowHalfBins << kTrialBits |
                                               (trial - first_trial));
      atomicMax(keys + level * windows.size() + (half_bin / kPeakWindowHalfBins - windows.begin),
                make_key(power, point));
    }
  }

  __device__ Peak peak_at(Index index) const {
    const unsigned point = key_point(keys[index]);
    return {(windows.begin + index % windows.size()) * kPeakWindowHalfBins + (point >> kTrialBits),
            static_cast<int>(first_trial + point % (1U << kTrialBits)), 1 << index / windows.size(),
            key_power(keys[index])};
  }
};

namespace {

/// Calls visit(level, the thread's sums, their highest) for each level. The block's half bins start
/// at `first`.
template <int Levels, class Term, class Visit>
__device__ __forceinline__ void sum_levels(const Term* row, Index first, const Visit& visit) {
  using Sum = decltype(+Term{});
  Sum sums[kSumsPerThread] = {};
  unroll<Levels>([&](auto level) {
    constexpr int kSummed = 1 << level.value;
    unroll<(kSummed + 1) / 2>([&](auto odd) {
      constexpr int kHarmonic = 2 * odd.value + 1;
      const Term* from = row + (first >> level.value) * kHarmonic +
                         (threadIdx.x * kHarmonic + kSummed / 2) / kSummed;
      unroll<kSumsPerThread>([&](auto i) {
        sums[i.value] += __ldg(from + i.value * (kThreads / kSummed * kHarmonic));
      });
    });
    Sum highest = 0;
    unroll<kSumsPerThread>([&](auto i) { highest = max(highest, sums[i.value]); });
    visit(level.value, sums, highest);
  });
}

// Grid: [row][half bins].
template <int Levels>
__global__ void __launch_bounds__(kThreads, 4)
    sums_kernel(CodedPowers rows, Index first_trial, const __grid_constant__ Bests bests) {
  const Index first = (bests.half_bins.begin / kSumsPerBlock + blockIdx.x) * kSumsPerBlock;
  bool may_pass = false;
  sum_levels<Levels>(rows.codes + blockIdx.y * rows.pitch, first,
                     [&](int level, const int*, int highest) {
                       may_pass |= highest >= bests.code_thresholds[level];
                     });
  if (!may_pass) {
    return;
  }
  sum_levels<Levels>(rows.powers + blockIdx.y * rows.pitch, first,
                     [&](int level, const float* sums, float highest) {
                       if (highest > bests.thresholds[level]) {
                         unroll<kSumsPerThread>([&](auto i) {
                           bests.offer(level, first + i.value * kThreads + threadIdx.x,
                                       first_trial + blockIdx.y, sums[i.value]);
                         });
                       }
                     });
}

// One thread per key. It counts the peaks for which there is no room too.
__global__ void list_kernel(const __grid_constant__ Bests bests, Range keys, unsigned* count,
                            Peak* peaks) {
  if (const Index index = keys.begin + global_thread();
      index < keys.end && bests.keys[index] != 0) {
    if (const Index place = atomicAdd(count, 1U); place < kMaxListed) {
      peaks[place] = bests.peak_at(index);
    }
  }
}

Index pitch_of(const AccelPlan& plan) {
  return round_up(plan.half_bins.end, kSumsPerBlock);
}

Index count_keys(const AccelPlan& plan) {
  return plan.levels() * plan.peak_windows().size();
}

/// A term that has the highest code passes every threshold by itself.
float code_scale_of(const AccelPlan& plan) {
  return CodedPowers::kMaxCode / std::max(std::ranges::max(plan.thresholds), 1.0F);
}

}  // namespace

PowerSums::PowerSums(const Stream& stream, const AccelPlan& plan, Range trials, Index rows)
    : stream_(stream),
      plan_(plan),
      first_trial_(trials.begin),
      powers_(stream.array<float>(rows * pitch_of(plan))),
      codes_(stream.array<std::uint8_t>(powers_.size())),
      keys_(stream.array<ArgmaxKey>(count_keys(plan))),
      count_(stream.array<unsigned>(1)),
      peaks_(stream.array<Peak>(std::min(keys_.size(), kMaxListed))) {
  require(trials.size() <= 1 << kTrialBits, "a trial must fit in a key");
  stream.zero(powers_);
  stream.zero(codes_);
  stream.finish("prepare the search");
}

Index PowerSums::bytes(const AccelPlan& plan, Index rows) {
  return rows * pitch_of(plan) * (1 + kBytes<float>)+count_keys(plan) * kBytes<ArgmaxKey> +
         std::min(count_keys(plan), kMaxListed) * kBytes<Peak> + kBytes<unsigned>;
}

CodedPowers PowerSums::rows() const {
  return {powers_.data(), codes_.data(), pitch_of(plan_), code_scale_of(plan_)};
}

Bests PowerSums::bests() const {
  Bests bests{keys_.data(), plan_.half_bins, plan_.peak_windows(), first_trial_, {}, {}};
  for (int level = 0; level < plan_.levels(); ++level) {
    bests.thresholds[level] = plan_.thresholds[level];
    // Rounding down covers the rounding of the floats, which is far less than one code.
    bests.code_thresholds[level] = static_cast<int>(plan_.thresholds[level] * code_scale_of(plan_));
  }
  return bests;
}

void PowerSums::clear() const {
  stream_.zero(keys_);
}

void PowerSums::add(Range trials) const {
  constexpr std::array kKernels = {sums_kernel<1>, sums_kernel<2>, sums_kernel<3>,
                                   sums_kernel<4>, sums_kernel<5>, sums_kernel<kMaxHarmonicLevels>};
  const Index blocks = pitch_of(plan_) / kSumsPerBlock - plan_.half_bins.begin / kSumsPerBlock;
  launch(stream_, kKernels[plan_.levels() - 1], dim3(blocks, trials.size()), kThreads, rows(),
         trials.begin, bests());
}

std::vector<Peak> PowerSums::collect() const {
  std::vector<Peak> peaks;
  // All keys are tried at once. Only a flood of peaks is taken in pieces that must fit.
  for (Index first = 0, piece = keys_.size(); first < keys_.size();) {
    const Range keys{first, std::min(first + piece, keys_.size())};
    stream_.zero(count_);
    launch(stream_, list_kernel, blocks_for(keys.size(), kThreads), kThreads, bests(), keys,
           count_.data(), peaks_.data());
    unsigned count = 0;
    stream_.copy(count_.data(), &count, kBytes<unsigned>);
    stream_.finish("sum harmonics");
    if (count > kMaxListed) {
      piece = kMaxListed;
      continue;
    }
    if (count > 0) {
      peaks.resize(peaks.size() + count);
      stream_.copy(peaks_.data(), &peaks[peaks.size() - count], count * kBytes<Peak>);
      stream_.finish("download peaks");
    }
    first = keys.end;
  }
  return peaks;
}

}  // namespace stretto::gpu
