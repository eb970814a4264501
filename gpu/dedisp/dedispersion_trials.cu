// Computes each DM trial's time series from the partial sums.
//
// A block computes kTileWords words of up to 128 trials, with the sums in registers, and loops over
// the channel groups in steps. Shared memory is double-buffered: the next step is copied in while
// this one is added. Each addition reads a word of shared memory, whose bandwidth is the limit.
#include <cuda_pipeline_primitives.h>

#include "backend/kernel.cuh"
#include "dedisp/dedispersion_kernels.hpp"

namespace stretto::gpu {
namespace {

constexpr int kThreads = kTrialWarps * kWarp;
constexpr int kWordsPerThread = kTileWords / kWarp;
constexpr int kRunsPerWarp = kMaxStepRuns / kTrialWarps;

struct TrialWork {
  const uint4* partials;
  int span;
  TrialSteps steps;
  SumRules rules;
  float* series;
  Index stride;
  int trials;
  int samples;
};

/// One thread's sums for one trial. Word is float or std::uint32_t.
template <class Word>
struct PlainSums {
  static constexpr int kHalves = 1;
  Word words[kWordsPerThread] = {};

  __device__ void add(int i, const std::uint32_t* word) {
    words[i] += *reinterpret_cast<const Word*>(word);
  }
  __device__ void carry() {}
  __device__ float total(int i, int /*half*/, Index bias) const {
    if constexpr (std::is_floating_point_v<Word>) {
      return words[i];
    } else {
      return static_cast<float>(Index{words[i]} - bias);
    }
  }
};

/// Packs two 16-bit sums in a word, so that one addition serves both. Before they can overflow,
/// carry() moves each top bit to an 8-bit counter. A sum thus takes 24 bits of registers.
struct PackedSums {
  static constexpr int kHalves = 2;
  unsigned words[kWordsPerThread] = {};
  unsigned carries[kWordsPerThread / 2] = {};

  __device__ void add(int i, const std::uint32_t* word) { words[i] += *word; }
  __device__ void carry() {
    unroll<kWordsPerThread / 2>([&](auto pair) {
      constexpr int i = 2 * pair.value;
      carries[pair.value] += (__byte_perm(words[i], words[i + 1], 0x7531) & 0x80808080U) >> 7;
      words[i] &= 0x7FFF7FFFU;
      words[i + 1] &= 0x7FFF7FFFU;
    });
  }
  __device__ float total(int i, int half, Index bias) const {
    const int low = words[i] >> 16 * half & 0xFFFF;
    const int high = carries[i / 2] >> (i % 2 * 16 + 8 * half) & 0xFF;
    return static_cast<float>(low + (high << 15) - static_cast<int>(bias));
  }
};

/// Copies a block's steps to shared memory. Each lane prefetches one of its warp's SharedRun
/// entries a step ahead, so that the copies never wait for their addresses.
template <int TrialsPerWarp>
class SharedLoader {
 public:
  __device__ SharedLoader(const TrialWork& work, int step) : work_(work), next_(fetch(step)) {}

  __device__ void load(int step, bool has_next, std::uint32_t* buffer) {
    constexpr int kHeaderQuads = TrialSteps::header_entries(TrialsPerWarp) / 8;
    static_assert(kHeaderQuads <= kThreads);
    auto* quads = reinterpret_cast<uint4*>(buffer);
    if (threadIdx.x < kHeaderQuads) {
      const auto* headers = reinterpret_cast<const uint4*>(work_.steps.headers);
      __pipeline_memcpy_async(quads + threadIdx.x,
                              headers + Index{step} * kHeaderQuads + threadIdx.x, 16);
    }
    const uint4* tile = work_.partials + blockIdx.y * (kTileWords / 4);
#pragma unroll 1
    for (int i = 0; i < kRunsPerWarp; ++i) {
      const unsigned source = __shfl_sync(kAllLanes, next_.x, i);
      const unsigned target_and_length = __shfl_sync(kAllLanes, next_.y, i);
      const int length = target_and_length >> 16;
      if (length == 0) {
        break;
      }
#pragma unroll 1
      for (int quad = lane_id(); quad < length; quad += kWarp) {
        __pipeline_memcpy_async(quads + (target_and_length & 0xFFFF) + quad, tile + source + quad,
                                16);
      }
    }
    __pipeline_commit();
    if (has_next) {
      next_ = fetch(step + 1);
    }
  }

 private:
  __device__ uint2 fetch(int step) const {
    static_assert(sizeof(SharedRun) == sizeof(uint2));
    return reinterpret_cast<const uint2*>(
        work_.steps
            .runs)[Index{step} * kMaxStepRuns + lane_id() % kRunsPerWarp * kTrialWarps + warp_id()];
  }

  const TrialWork& work_;
  uint2 next_;
};

template <int TrialsPerWarp, class Sums>
__device__ __forceinline__ void add_step(const std::uint32_t* buffer, int groups_per_carry,
                                         int& until_carry, Sums (&sums)[TrialsPerWarp]) {
  struct alignas(2 * TrialsPerWarp) Offsets {
    std::uint16_t of_trial[TrialsPerWarp];
  };
  const auto* header = reinterpret_cast<const std::uint16_t*>(buffer);
  const int groups = header[0];
#pragma unroll 1
  for (int group = 0; group < groups; ++group) {
    const Offsets offsets = reinterpret_cast<const Offsets*>(
        header + TrialSteps::kHeaderPrefix)[group * kTrialWarps + warp_id()];
    unroll<TrialsPerWarp>([&](auto trial) {
      const std::uint32_t* words = buffer + lane_id() + offsets.of_trial[trial.value];
      unroll<kWordsPerThread>(
          [&](auto i) { sums[trial.value].add(i.value, words + kWarp * i.value); });
    });
    if (Sums::kHalves == 2 && --until_carry == 0) {
      until_carry = groups_per_carry;
      unroll<TrialsPerWarp>([&](auto trial) { sums[trial.value].carry(); });
    }
  }
}

template <class Sums>
__device__ __forceinline__ void store_trial(const TrialWork& work, int trial, const Sums& sums) {
  float* row = work.series + trial * work.stride;
  unroll<Sums::kHalves>([&](auto half) {
    unroll<kWordsPerThread>([&](auto i) {
      const int sample =
          half.value * work.span + blockIdx.y * kTileWords + kWarp * i.value + lane_id();
      const float total = sums.total(i.value, half.value, work.rules.bias);
      if (sample < work.samples) {
        __stcs(row + sample, work.rules.downsample == 1 ? total : total / work.rules.downsample);
      }
    });
  });
}

// Grid: [time][trials], so that blocks that run together share partial sums in L2.
template <int TrialsPerWarp, class Sums>
__global__ void __launch_bounds__(kThreads, 1)
    trial_kernel(const __grid_constant__ TrialWork work) {
  extern __shared__ uint4 shared[];
  const auto buffer = [&](int step) {
    return reinterpret_cast<std::uint32_t*>(shared) + (step & 1) * work.steps.shared_words;
  };
  const int first_trial = (blockIdx.x * kTrialWarps + warp_id()) * TrialsPerWarp;
  const int first_step = work.steps.first_steps[blockIdx.x];
  const int end_step = work.steps.first_steps[blockIdx.x + 1];

  SharedLoader<TrialsPerWarp> loader(work, first_step);
  loader.load(first_step, first_step + 1 < end_step, buffer(first_step));
  Sums sums[TrialsPerWarp];
  int until_carry = work.rules.groups_per_carry;
  for (int step = first_step; step < end_step; ++step) {
    __pipeline_wait_prior(0);
    __syncthreads();  // This step has arrived, and the last one's buffer is free.
    if (step + 1 < end_step) {
      loader.load(step + 1, step + 2 < end_step, buffer(step + 1));
    }
    if (first_trial < work.trials) {
      add_step(buffer(step), work.rules.groups_per_carry, until_carry, sums);
    }
  }
  unroll<TrialsPerWarp>([&](auto trial) {
    if (first_trial + trial.value < work.trials) {
      store_trial(work, first_trial + trial.value, sums[trial.value]);
    }
  });
}

template <class Sums>
auto kernel_for(int trials_per_warp) {
  return trials_per_warp == 8   ? trial_kernel<8, Sums>
         : trials_per_warp == 4 ? trial_kernel<4, Sums>
                                : trial_kernel<1, Sums>;
}

}  // namespace

void sum_trials(const Stream& stream, const std::uint32_t* partials, int span,
                const TrialSteps& steps, const SumRules& rules, DeviceRows<float> series) {
  const auto kernel = rules.type == SumType::packed ? kernel_for<PackedSums>(steps.trials_per_warp)
                      : rules.type == SumType::integer
                          ? kernel_for<PlainSums<std::uint32_t>>(steps.trials_per_warp)
                          : kernel_for<PlainSums<float>>(steps.trials_per_warp);
  const TrialWork work{reinterpret_cast<const uint4*>(partials),
                       span,
                       steps,
                       rules,
                       series.data(),
                       series.stride(),
                       static_cast<int>(series.rows()),
                       static_cast<int>(series.columns())};
  const dim3 grid(blocks_for(series.rows(), kTrialWarps * steps.trials_per_warp),
                  span / kTileWords);
  launch_with_shared(stream, kernel,
                     {grid, kThreads, 2 * steps.shared_words * kBytes<std::uint32_t>}, work);
}

}  // namespace stretto::gpu
