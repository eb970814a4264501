// Hopper's matrix product for a warpgroup of four warps, which runs while they do other work. Other
// GPUs get the same sums from each warp's own products.
#pragma once

#include "accel/tensor/tensor_tiles.cuh"

namespace stretto::gpu::tensor {

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
inline constexpr bool kHasWarpgroupProducts = true;
#else
inline constexpr bool kHasWarpgroupProducts = false;
#endif

/// A product takes this many matrices of taps, of 8 columns each.
inline constexpr int kProductMatrices = 8;
/// Its number of steps is a multiple of this.
inline constexpr int kStepsAtOnce = 2;

/// One step's taps, in shared memory. add_product() would give a lane words[matrix][0 and 1][lane].
struct alignas(128) StepTaps {
  unsigned words[kProductMatrices][2][kWarp];
};

/// Call it between writing taps and the barrier after which products read them.
__device__ __forceinline__ void publish_taps() {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
#endif
}

/// The sum over some steps of each warp's bins times the taps. All four warps make the same calls.
class WarpgroupProduct {
 public:
  /// bins(step) gives a lane's factors, as for add_product().
  template <class Bins>
  __device__ __forceinline__ void start(const Bins& bins, const StepTaps* taps, int steps) {
    multiply_from<0>(bins, taps, steps);
  }

  /// Waits, and returns the sums of each matrix.
  __device__ __forceinline__ const float4* finish() {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
    // This keeps the compiler from reading the sums before the wait.
    unroll<kProductMatrices>([&](auto matrix) {
      float4& own = sums_[matrix.value];
      asm volatile("" : "+f"(own.x), "+f"(own.y), "+f"(own.z), "+f"(own.w)::"memory");
    });
#endif
    return sums_;
  }

 private:
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
// clang-format off
#define STRETTO_SUMS(use, i) use(sums_[i].x), use(sums_[i].y), use(sums_[i].z), use(sums_[i].w)
#define STRETTO_PRODUCT(use, adds)                                                               \
  asm volatile("wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 "                             \
               "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, "    \
               "%17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31}, "    \
               "{%32, %33, %34, %35}, %36, " adds ", 1, 1, 0;"                                   \
               : STRETTO_SUMS(use, 0), STRETTO_SUMS(use, 1), STRETTO_SUMS(use, 2),               \
                 STRETTO_SUMS(use, 3), STRETTO_SUMS(use, 4), STRETTO_SUMS(use, 5),               \
                 STRETTO_SUMS(use, 6), STRETTO_SUMS(use, 7)                                      \
               : "r"(bins.x), "r"(bins.y), "r"(bins.z), "r"(bins.w), "l"(descriptor))
  // clang-format on

  template <int Step>
  __device__ __forceinline__ void multiply(uint4 bins, const StepTaps* taps) {
    // In units of 16 bytes: the address, and the distances to a matrix's second half and to the
    // next.
    const std::uint64_t first =
        static_cast<unsigned>(__cvta_generic_to_shared(taps)) / 16 % (1U << 14) |
        std::uint64_t{sizeof(taps->words[0][0]) / 16} << 16 |
        std::uint64_t{sizeof(taps->words[0]) / 16} << 32;
    const std::uint64_t descriptor = first + Step * (sizeof(StepTaps) / 16);
    if constexpr (Step == 0) {
      STRETTO_PRODUCT("=f", "0");
    } else {
      STRETTO_PRODUCT("+f", "1");
    }
  }
#undef STRETTO_PRODUCT
#undef STRETTO_SUMS

  __device__ __forceinline__ void fence() {
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
  }
  __device__ __forceinline__ void commit() {
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
  }
#else
  template <int Step>
  __device__ __forceinline__ void multiply(uint4 bins, const StepTaps* taps) {
    unroll<kProductMatrices>([&](auto matrix) {
      const auto& words = taps[Step].words[matrix.value];
      sums_[matrix.value] = Step == 0 ? float4{} : sums_[matrix.value];
      add_product(sums_[matrix.value], bins, {words[0][lane_id()], words[1][lane_id()]});
    });
  }

  __device__ __forceinline__ void fence() {}
  __device__ __forceinline__ void commit() {}
#endif

  /// There is code for each even number of steps, so that no branch comes between two products.
  template <int Skipped, class Bins>
  __device__ __forceinline__ void multiply_from(const Bins& bins, const StepTaps* taps, int steps) {
    constexpr int kSteps = Skipped + kStepsAtOnce;
    if constexpr (kSteps < TensorBounds::kMaxSteps) {
      if (steps > kSteps) {
        return multiply_from<kSteps>(bins, taps, steps);
      }
    }
    fence();
    unroll<kSteps>([&](auto step) { multiply<step.value>(bins(step.value), taps); });
    commit();
  }

  float4 sums_[kProductMatrices];
};

}  // namespace stretto::gpu::tensor
