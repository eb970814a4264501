// Inverse FFTs in registers: 1024 points by one warp, or 4096 by a team of four.
//
// A warp treats 1024 points as 32 x 32, with 32 in each thread: a radix-32 pass, a transpose
// through shared memory, and a second radix-32 pass. The twiddle factors between the passes are
// merged into the second one's butterflies, each of which is six FMAs. In a team of four, each warp
// transforms every fourth input, and a radix-4 pass across the warps follows.
#pragma once

#include "backend/kernel.cuh"

namespace stretto::gpu {

inline constexpr int kFftPoints = 32;  ///< Points per thread.
inline constexpr int kFftPairs = kFftPoints / 2;
inline constexpr int kWarpFftLength = kFftPoints * kWarp;
inline constexpr int kLongTeamWarps = 4;

using FftPoints = float2[kFftPoints];

/// A block's twiddle factors, in shared memory. In registers they would cut occupancy by a third.
struct FftTwiddles {
  /// Second-pass twiddle Size / 4 + j is exp(2 pi i (lane + 32 j) / (32 Size)). A float4 holds two.
  float4 pairs[kFftPairs / 2][kWarp];
};

/// A warp's transpose buffer. The padding avoids bank conflicts along both rows and columns.
struct alignas(16) FftScratch {
  float2 rows[kFftPoints][kWarp + 2];
};

/// The whole block calls this once, before any transform.
__device__ inline void fill_twiddles(FftTwiddles& twiddles) {
  for (int slot = warp_id(); slot < kFftPairs; slot += blockDim.x / kWarp) {
    const int quarter = slot == 0 ? 0 : 1 << (31 - __clz(slot));  // Size / 4
    const float turns =
        (lane_id() + kWarp * (slot - quarter)) / (kWarp * fmaxf(4.0F * quarter, 2.0F));
    reinterpret_cast<float2*>(&twiddles.pairs[slot / 2][lane_id()])[slot % 2] = phasor(turns);
  }
  __syncthreads();
}

/// (a, b) becomes (a + w b, a - w b).
__device__ __forceinline__ void butterfly(float2& a, float2& b, float2 w) {
  const float2 sum = multiply_add(w, b, a);
  b = {fmaf(2.0F, a.x, -sum.x), fmaf(2.0F, a.y, -sum.y)};
  a = sum;
}

/// The same, with w = 1.
__device__ __forceinline__ void butterfly(float2& a, float2& b) {
  const float2 sum = a + b;
  b = a - b;
  a = sum;
}

/// The bit-reversed slot for a pair's first input, which leaves the output in natural order.
constexpr int reversed_slot(int pair) {
  return (pair & 1) << 4 | (pair & 2) << 2 | (pair & 4) | (pair & 8) >> 2;
}

/// cos(2 pi j / 32), for j = 0 ... 8.
constexpr float cosine_32(int j) {
  constexpr float kValues[] = {1.0F,         0.980785280F, 0.923879533F, 0.831469612F, 0.707106781F,
                               0.555570233F, 0.382683432F, 0.195090322F, 0.0F};
  return kValues[j];
}

/// Calls join(a, b, j) for each butterfly that merges two FFTs of Size / 2 points. Twiddle j + Size
/// / 4 is i times twiddle j, so those butterflies get b multiplied by i, and the same j.
template <int Size, class Join>
__device__ __forceinline__ void radix2_step(FftPoints& v, const Join& join) {
  constexpr int kHalf = Size / 2;
  constexpr int kQuarter = Size > 2 ? Size / 4 : 1;
  unroll<kFftPairs>([&](auto index) {
    constexpr int j = index.value % kHalf;
    constexpr int a = index.value / kHalf * Size + j;
    if constexpr (j >= kQuarter) {
      v[a + kHalf] = times_i(v[a + kHalf]);
    }
    join(v[a], v[a + kHalf], std::integral_constant<int, j % kQuarter>{});
  });
}

/// An FFT computed by a team of `Warps` warps. A team of four must be a whole block.
template <int Warps>
class TeamFft {
 public:
  static_assert(Warps == 1 || Warps == kLongTeamWarps);
  static constexpr int kLength = Warps * kWarpFftLength;

  __device__ static int teams() { return blockDim.x / kWarp / Warps; }
  __device__ static int team() { return warp_id() / Warps; }
  __device__ static int member() { return warp_id() % Warps; }

  /// The index of the first input of a thread's pair. The second is kLength / 2 after it.
  __device__ static int input_index(int pair) {
    return Warps * (lane_id() + kWarp * pair) + member();
  }
  /// "Pair order" stores each pair as a float4. A thread's pairs start here, and are kWarp apart.
  __device__ static int first_pair() { return member() * kFftPairs * kWarp + lane_id(); }
  /// The float2 offset of element `index` in a row that is in pair order.
  __device__ static int pair_order(int index) {
    const int in_half = index % (kLength / 2);
    return 2 * (in_half % Warps * kFftPairs * kWarp + in_half / Warps) + index / (kLength / 2);
  }

  /// A thread's output v[slot] is element first_output() + output_offset(slot).
  __device__ static int first_output() {
    return lane_id() + kWarp * (kFftPoints / Warps) * member();
  }
  static constexpr int output_offset(int slot) {
    constexpr int kRun = kFftPoints / Warps;
    return kWarp * (slot % kRun) + kWarpFftLength * (slot / kRun);
  }

  /// `scratch` has one entry per warp of the block.
  __device__ TeamFft(const FftTwiddles& twiddles, FftScratch* scratch)
      : twiddles_(twiddles), scratch_(scratch) {}

  /// start(pair, sum, difference) must write the sum and difference of a pair of inputs, so the
  /// caller can fuse a multiplication into the first butterfly. The whole team must call this.
  template <class Start>
  __device__ __forceinline__ void inverse(FftPoints& v, const Start& start) const {
    unroll<kFftPairs>([&](auto pair) {
      constexpr int kSlot = reversed_slot(pair.value);
      start(pair, v[kSlot], v[kSlot + 1]);
    });
    unroll<4>([&](auto step) { first_pass_step<(4 << step.value)>(v); });
    transpose(v);
    unroll<5>([&](auto step) {
      constexpr int kSize = 2 << step.value;
      radix2_step<kSize>(v, [&](float2& a, float2& b, auto j) {
        constexpr int kSlot = kSize / 4 + j.value;
        const float4 two = twiddles_.pairs[kSlot / 2][lane_id()];
        butterfly(a, b, kSlot % 2 == 0 ? float2{two.x, two.y} : float2{two.z, two.w});
      });
    });
    if constexpr (Warps > 1) {
      join_warps(v);
    }
  }

 private:
  template <int Size>
  __device__ __forceinline__ static void first_pass_step(FftPoints& v) {
    radix2_step<Size>(v, [](float2& a, float2& b, auto j) {
      if constexpr (j.value == 0) {
        butterfly(a, b);
      } else {
        constexpr float kCosine = cosine_32(j.value * 32 / Size);
        constexpr float kSine = cosine_32(8 - j.value * 32 / Size);
        butterfly(a, b, {kCosine, kSine});
      }
    });
  }

  __device__ __forceinline__ static void sync_team() {
    if constexpr (Warps > 1) {
      __syncthreads();
    } else {
      __syncwarp();
    }
  }

  /// Waits until no thread is reading this warp's scratch, then writes v there as a column.
  template <class Sync>
  __device__ __forceinline__ void share(const FftPoints& v, const Sync& sync) const {
    sync();
    unroll<kFftPoints>(
        [&](auto slot) { scratch_[warp_id()].rows[slot.value][lane_id()] = v[slot.value]; });
  }

  __device__ __forceinline__ void transpose(FftPoints& v) const {
    share(v, [] { sync_team(); });
    __syncwarp();
    const auto* row = reinterpret_cast<const float4*>(scratch_[warp_id()].rows[lane_id()]);
    unroll<kFftPairs>([&](auto index) {
      // Inputs 2 * index and 2 * index + 1 go to their bit-reversed slots.
      constexpr int kSlot = reversed_slot(index.value) / 2;
      const float4 two = row[index.value];
      v[kSlot] = {two.x, two.y};
      v[kSlot + kFftPairs] = {two.z, two.w};
    });
  }

  __device__ __forceinline__ void join_warps(FftPoints& v) const {
    constexpr int kRun = kFftPoints / Warps;
    share(v, [] { __syncwarp(); });
    const float2 first_twiddle = phasor(static_cast<float>(first_output()) / kLength);
    __syncthreads();
    unroll<kRun>([&](auto index) {
      constexpr int i = index.value;
      float2 y[Warps];
      unroll<Warps>([&](auto warp) {
        y[warp.value] = scratch_[warp.value].rows[kRun * member() + i][lane_id()];
      });
      // exp(2 pi i kWarp i / kLength)
      constexpr float kCosines[] = {1.0F,         0.998795456F, 0.995184727F, 0.989176510F,
                                    0.980785280F, 0.970031253F, 0.956940336F, 0.941544065F};
      constexpr float kSines[] = {0.0F,         0.049067674F, 0.098017140F, 0.146730474F,
                                  0.195090322F, 0.242980180F, 0.290284677F, 0.336889853F};
      constexpr float2 kTurn{kCosines[i], kSines[i]};
      const float2 w = first_twiddle * kTurn;
      butterfly(y[0], y[2], w * w);
      butterfly(y[1], y[3], w * w);
      butterfly(y[0], y[1], w);
      butterfly(y[2], y[3], times_i(w));
      v[i] = y[0];
      v[i + kRun] = y[2];
      v[i + 2 * kRun] = y[1];
      v[i + 3 * kRun] = y[3];
    });
  }

  const FftTwiddles& twiddles_;
  FftScratch* scratch_;
};

}  // namespace stretto::gpu
