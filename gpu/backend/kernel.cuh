// Helpers that all kernels share: launches, reductions and complex arithmetic.
#pragma once

#include <numbers>
#include <type_traits>
#include <utility>

#include "backend/stream.hpp"

namespace stretto::gpu {

inline constexpr int kWarp = 32;
inline constexpr unsigned kAllLanes = 0xFFFFFFFFU;
/// The maximum grid size in y and z.
inline constexpr Index kMaxGridRows = 65535;

inline unsigned blocks_for(Index items, Index per_block) {
  return static_cast<unsigned>(ceil_div(items, per_block));
}

/// Queues a kernel, and throws if it cannot start.
template <class... Parameters, class... Arguments>
void launch(const Stream& stream, void (*kernel)(Parameters...), dim3 grid, dim3 block,
            const Arguments&... arguments) {
  kernel<<<grid, block, 0, stream.handle()>>>(arguments...);
  check(cudaGetLastError(), "launch a kernel");
}

/// Like launch(), for a long kernel that needs its L1 cache.
///
/// The cache and the shared memory are one store, which a multiprocessor divides anew only when it
/// is idle. With many workers it never is. A kernel that does not ask would then run with what the
/// last user of much shared memory left, and take up to a quarter longer.
template <class... Parameters, class... Arguments>
void launch_with_cache(const Stream& stream, void (*kernel)(Parameters...), dim3 grid, dim3 block,
                       const Arguments&... arguments) {
  constexpr int kSharedPercent = 14;  // That is 32 KiB on an A100 or an H100.
  stream.device().select();
  check(
      cudaFuncSetAttribute(kernel, cudaFuncAttributePreferredSharedMemoryCarveout, kSharedPercent),
      "reserve the cache");
  launch(stream, kernel, grid, block, arguments...);
}

struct LaunchShape {
  dim3 grid;
  dim3 block;
  Index shared_bytes;  ///< Dynamic shared memory, on top of the kernel's static arrays.
};

/// Like launch(), with dynamic shared memory up to the device's opt-in limit.
template <class... Parameters, class... Arguments>
void launch_with_shared(const Stream& stream, void (*kernel)(Parameters...),
                        const LaunchShape& shape, const Arguments&... arguments) {
  cudaStream_t handle = stream.handle();
  // Asking takes as long as a launch, and no kernel's own arrays leave less room than this.
  constexpr Index kAlwaysFits = 16 << 10;
  cudaFuncAttributes attributes{};
  attributes.maxDynamicSharedSizeBytes = kAlwaysFits;
  if (shape.shared_bytes > kAlwaysFits) {
    check(cudaFuncGetAttributes(&attributes, kernel), "load a kernel");
  }
  if (attributes.maxDynamicSharedSizeBytes < shape.shared_bytes) {
    // Every worker sets the maximum, so none can lower the limit just before another's launch.
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               stream.device().shared_bytes() - attributes.sharedSizeBytes),
          "reserve shared memory");
  }
  kernel<<<shape.grid, shape.block, shape.shared_bytes, handle>>>(arguments...);
  check(cudaGetLastError(), "launch a kernel");
}

/// Calls body(std::integral_constant<int, i>) for i = 0 ... Count - 1.
template <int Count, class Body>
__device__ __forceinline__ void unroll(const Body& body) {
  [&]<int... I>(std::integer_sequence<int, I...>) {
    (body(std::integral_constant<int, I>{}), ...);
  }
  (std::make_integer_sequence<int, Count>{});
}

__device__ __forceinline__ Index global_thread() {
  return Index{blockIdx.x} * blockDim.x + threadIdx.x;
}

__device__ __forceinline__ int lane_id() {
  return static_cast<int>(threadIdx.x % kWarp);
}

__device__ __forceinline__ int warp_id() {
  return static_cast<int>(threadIdx.x / kWarp);
}

/// Combines a value from every lane, in a fixed order, and gives all lanes the result.
template <class T, class Combine>
__device__ __forceinline__ T warp_reduce(T value, Combine combine) {
#pragma unroll
  for (int distance = kWarp / 2; distance > 0; distance /= 2) {
    value = combine(value, __shfl_xor_sync(kAllLanes, value, distance));
  }
  return value;
}

template <class T>
__device__ __forceinline__ T warp_sum(T value) {
  return warp_reduce(value, [](T a, T b) { return a + b; });
}

__device__ __forceinline__ int warp_max(int value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_max_sync(kAllLanes, value);
#else
  return warp_reduce(value, [](int a, int b) { return max(a, b); });
#endif
}

/// Returns the inclusive prefix sum over the warp's lanes.
template <class T>
__device__ __forceinline__ T warp_scan(T value) {
#pragma unroll
  for (int distance = 1; distance < kWarp; distance *= 2) {
    const T below = __shfl_up_sync(kAllLanes, value, distance);
    value += lane_id() >= distance ? below : T{};
  }
  return value;
}

/// Reduces over a block of whole warps, in a fixed order, and gives all threads the result.
template <class T, class Combine>
__device__ __forceinline__ T block_reduce(T value, Combine combine) {
  __shared__ T of_warp[kWarp];
  value = warp_reduce(value, combine);
  __syncthreads();  // The previous call may still be reading of_warp.
  if (lane_id() == 0) {
    of_warp[warp_id()] = value;
  }
  __syncthreads();
  value = of_warp[0];
  for (unsigned warp = 1; warp < blockDim.x / kWarp; ++warp) {
    value = combine(value, of_warp[warp]);
  }
  return value;
}

/// Threads that work on one item: a single warp of any block, or a whole block of so many warps.
template <int Warps>
struct Team {
  static constexpr int kThreads = Warps * kWarp;

  __device__ static int thread() { return static_cast<int>(threadIdx.x % kThreads); }
  __device__ static void wait() { Warps == 1 ? __syncwarp() : __syncthreads(); }
  template <class T, class Combine>
  __device__ static T reduce(T value, Combine combine) {
    return Warps == 1 ? warp_reduce(value, combine) : block_reduce(value, combine);
  }
};

// Complex numbers are float2 in kernels.

__host__ __device__ inline const float2* as_float2(const Complex* values) {
  return reinterpret_cast<const float2*>(values);
}

inline float2* as_float2(Complex* values) {
  return reinterpret_cast<float2*>(values);
}

__device__ __forceinline__ float2 operator+(float2 a, float2 b) {
  return {a.x + b.x, a.y + b.y};
}

__device__ __forceinline__ float2 operator-(float2 a, float2 b) {
  return {a.x - b.x, a.y - b.y};
}

__device__ __forceinline__ float2 operator*(float2 a, float2 b) {
  return {fmaf(a.x, b.x, -a.y * b.y), fmaf(a.x, b.y, a.y * b.x)};
}

__device__ __forceinline__ float2 operator*(float scale, float2 a) {
  return {scale * a.x, scale * a.y};
}

/// a * b + c
__device__ __forceinline__ float2 multiply_add(float2 a, float2 b, float2 c) {
  return {fmaf(a.x, b.x, fmaf(-a.y, b.y, c.x)), fmaf(a.x, b.y, fmaf(a.y, b.x, c.y))};
}

__device__ __forceinline__ float2 conjugate(float2 a) {
  return {a.x, -a.y};
}

__device__ __forceinline__ float2 times_i(float2 a) {
  return {-a.y, a.x};
}

__device__ __forceinline__ float power_of(float2 a, float plus = 0.0F) {
  return fmaf(a.x, a.x, fmaf(a.y, a.y, plus));
}

/// exp(2 pi i turns)
__device__ __forceinline__ float2 phasor(float turns) {
  float2 result;
  sincospif(2.0F * turns, &result.y, &result.x);
  return result;
}

/// phasor(), several times faster, and with an error of 4e-7.
__device__ __forceinline__ float2 rough_phasor(float turns) {
  float2 result;
  __sincosf(2.0F * std::numbers::pi_v<float> * (turns - rintf(turns)), &result.y, &result.x);
  return result;
}

}  // namespace stretto::gpu
