// Computes the partial sums of each delay pattern. A warp computes kPatternRunWords words of one
// pattern. A block takes neighbouring patterns, which read nearly the same samples. The kernel is
// limited by L1 bandwidth and by writing the sums.
#include "backend/kernel.cuh"
#include "dedisp/dedispersion_kernels.hpp"

namespace stretto::gpu {
namespace {

constexpr int kWarps = 8;
constexpr int kThreads = kWarps * kWarp;
constexpr int kWordsPerThread = kPatternRunWords / kWarp;

struct PatternWork {
  Rings rings;
  int first_position;  // The position of the chunk's first sample in the rings.
  int span;
  PartialSums partials;
};

/// The run of words that one warp computes for one pattern.
template <class Sample>
class PatternRun {
 public:
  __device__ PatternRun(const PatternWork& work, Index pattern, int first_word)
      : work_(work),
        row_(work.partials.rows[pattern]),
        offsets_(work.partials.offsets + pattern * work.partials.group_channels),
        first_word_(first_word) {}

  /// The words from the run's start to the row's end: a multiple of 8, and <= 0 past the end.
  __device__ int words() const { return work_.span + row_.extra_words - first_word_; }
  __device__ int channels() const {
    return min(work_.partials.group_channels, work_.rings.channels - row_.first_channel);
  }
  __device__ std::uint32_t* output() const {
    return work_.partials.words + 4 * Index{row_.start_quad} + first_word_;
  }

  /// The samples of the group's channel j for the low (0) or the high (1) halves of the words.
  __device__ const Sample* samples(int j, int half) const {
    const Rings& rings = work_.rings;
    const int position =
        work_.first_position + row_.min_shift + offsets_[j] + first_word_ + half * work_.span;
    return static_cast<const Sample*>(rings.samples) + (row_.first_channel + j) * rings.pitch() +
           (position < rings.capacity ? position : position - rings.capacity);
  }

 private:
  const PatternWork& work_;
  PatternRow row_;
  const std::int32_t* offsets_;
  int first_word_;
};

/// Adds four 8-bit samples per instruction. `whole` sums entire words, and `odd` sums their odd
/// bytes in 16-bit fields. whole - (odd << 8) then gives the sums of the even bytes.
__device__ __forceinline__ void sum_run(const PatternRun<std::uint8_t>& run) {
  constexpr int kQuads = kWordsPerThread / 4;
  unsigned whole[2][kQuads] = {};
  unsigned odd[2][kQuads] = {};
#pragma unroll 4
  for (int j = 0; j < run.channels(); ++j) {
    unroll<2>([&](auto half) {
      const auto address = reinterpret_cast<std::uintptr_t>(run.samples(j, half.value));
      const unsigned* aligned =
          reinterpret_cast<const unsigned*>(address & ~std::uintptr_t{3}) + lane_id();
      unroll<kQuads>([&](auto i) {
        const unsigned four = __funnelshift_r(__ldg(aligned + kWarp * i.value),
                                              __ldg(aligned + kWarp * i.value + 1), 8 * address);
        whole[half.value][i.value] += four;
        odd[half.value][i.value] += __byte_perm(four, 0, 0x4341);
      });
    });
  }
  unroll<kQuads>([&](auto index) {
    constexpr int i = index.value;
    const unsigned low_even = whole[0][i] - (odd[0][i] << 8);
    const unsigned high_even = whole[1][i] - (odd[1][i] << 8);
    if (const int word = 4 * (lane_id() + kWarp * i); word < run.words()) {
      *reinterpret_cast<uint4*>(run.output() + word) = {
          __byte_perm(low_even, high_even, 0x5410), __byte_perm(odd[0][i], odd[1][i], 0x5410),
          __byte_perm(low_even, high_even, 0x7632), __byte_perm(odd[0][i], odd[1][i], 0x7632)};
    }
  });
}

template <class Sample>
__device__ __forceinline__ void sum_run(const PatternRun<Sample>& run) {
  constexpr bool kPacked = sizeof(Sample) == 2;
  using Word = std::conditional_t<kPacked, std::uint32_t, Sample>;
  Word sums[kWordsPerThread] = {};
  for (int j = 0; j < run.channels(); ++j) {
    unroll<kPacked ? 2 : 1>([&](auto half) {
      const Sample* samples = run.samples(j, half.value) + lane_id();
      unroll<kWordsPerThread>([&](auto i) {
        sums[i.value] += Word{__ldg(samples + kWarp * i.value)} * (1 << 16 * half.value);
      });
    });
  }
  unroll<kWordsPerThread>([&](auto i) {
    if (const int word = lane_id() + kWarp * i.value; word < run.words()) {
      reinterpret_cast<Word*>(run.output())[word] = sums[i.value];
    }
  });
}

// Consecutive blocks take consecutive runs of the same patterns, so ring reads hit the L2 cache.
template <class Sample>
__global__ void __launch_bounds__(kThreads)
    pattern_kernel(const __grid_constant__ PatternWork work, unsigned runs) {
  const Index pattern = Index{blockIdx.x / runs} * kWarps + warp_id();
  if (pattern < work.partials.patterns) {
    const PatternRun<Sample> run(work, pattern, blockIdx.x % runs * kPatternRunWords);
    if (run.words() > 0) {
      sum_run(run);
    }
  }
}

}  // namespace

void sum_patterns(const Stream& stream, const Rings& rings, Index first_sample, int span,
                  const PartialSums& partials) {
  const PatternWork work{rings, static_cast<int>(first_sample % rings.capacity), span, partials};
  const unsigned runs = blocks_for(span + partials.max_extra_words, kPatternRunWords);
  const auto kernel = rings.type == RingType::u8    ? pattern_kernel<std::uint8_t>
                      : rings.type == RingType::u16 ? pattern_kernel<std::uint16_t>
                      : rings.type == RingType::u32 ? pattern_kernel<std::uint32_t>
                                                    : pattern_kernel<float>;
  launch(stream, kernel, runs * blocks_for(partials.patterns, kWarps), kThreads, work, runs);
}

}  // namespace stretto::gpu
