// The definitions that nvcc gives every .cu file, and the helpers that rewrite.cmake's output
// calls.
#pragma once

#include <tuple>
#include <type_traits>

#include "emulator/integers.hpp"
#include "emulator/maths.hpp"
#include "emulator/matrices.hpp"
#include "emulator/memory_access.hpp"
#include "emulator/threads.hpp"
#include "emulator/warp.hpp"

// We emulate Turing, whose code paths need the least PTX.
#define __CUDA_ARCH__ 750

#define __host__
#define __device__
#define __global__
#define __constant__
#define __grid_constant__
#define __forceinline__ inline __attribute__((always_inline))
#define __align__(bytes) alignas(bytes)
#define __builtin_assume(condition) ((condition) ? void() : __builtin_trap())

#define EMULATOR_SHARED(name, ...)                                                           \
  struct name##_holder {                                                                     \
    __VA_ARGS__;                                                                             \
  };                                                                                         \
  static auto& name =                                                                        \
      static_cast<name##_holder*>(::emulator::allocate_shared(sizeof(name##_holder)))->name; \
  ::emulator::declare_shared(&name, sizeof(name))

namespace emulator {

/// kernel<<<grid, block, shared_bytes, stream>>>
template <class... Parameters>
class Launch {
 public:
  Launch(void (*kernel)(Parameters...), dim3 grid, dim3 block, std::size_t shared_bytes,
         cudaStream_t stream)
      : kernel_(kernel), grid_(grid), block_(block), shared_bytes_(shared_bytes), stream_(stream) {}

  void operator()(Parameters... arguments) const {
    static_assert(sizeof(std::tuple<Parameters...>) <= 4096, "a kernel's parameters have 4 KiB");
    (check(arguments), ...);
    enqueue_kernel(stream_, {address(), grid_, block_, shared_bytes_,
                             [kernel = kernel_, arguments...] { kernel(arguments...); }});
  }

 private:
  const void* address() const { return reinterpret_cast<const void*>(kernel_); }

  template <class T>
  void check(const T& argument) const {
    if constexpr (std::is_pointer_v<T>) {
      check_kernel_argument(address(), argument);
    }
  }

  void (*kernel_)(Parameters...);
  dim3 grid_;
  dim3 block_;
  std::size_t shared_bytes_;
  cudaStream_t stream_;
};

}  // namespace emulator

inline void __syncthreads(const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
  emulator::meet_block(false, file, line);
}

inline int __syncthreads_count(int vote, const char* file = __builtin_FILE(),
                               int line = __builtin_LINE()) {
  return emulator::meet_block(vote != 0, file, line).agreed;
}

inline int __syncthreads_or(int vote, const char* file = __builtin_FILE(),
                            int line = __builtin_LINE()) {
  return emulator::meet_block(vote != 0, file, line).agreed > 0;
}

inline int __syncthreads_and(int vote, const char* file = __builtin_FILE(),
                             int line = __builtin_LINE()) {
  const emulator::BarrierCount count = emulator::meet_block(vote != 0, file, line);
  return count.agreed == count.arrived;
}
