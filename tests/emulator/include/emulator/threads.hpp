// The scheduler calls that device code makes. One block runs at a time, so its state can be global.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>

#include "cuda_runtime_api.h"

inline uint3 threadIdx;
inline uint3 blockIdx;
inline dim3 blockDim;
inline dim3 gridDim;
inline constexpr int warpSize = 32;

namespace emulator {

struct Kernel {
  const void* address;
  dim3 grid;
  dim3 block;
  std::size_t dynamic_shared_bytes;
  std::function<void()> run_thread;
};

/// A launch configuration that a GPU would refuse sets the thread's last CUDA error.
void enqueue_kernel(cudaStream_t stream, Kernel kernel);

/// Aborts if this pointer is not valid as a kernel argument.
void check_kernel_argument(const void* kernel, const void* pointer);
void check_launch_bounds(int most_threads, int least_blocks = 1);

/// The running thread's linear index in its block, with x varying fastest.
int thread_rank();

struct BarrierCount {
  int arrived;
  int agreed;
};

/// Waits for every thread of the block that has not returned. They must wait at the same line.
BarrierCount meet_block(bool vote, const char* file, int line);

enum class WarpOperation { sync, shuffle, vote, match, reduce, product };

/// The values that a warp's lanes passed to an operation. They are valid until the caller next
/// waits.
struct WarpValues {
  unsigned lanes;
  const std::array<std::uint64_t, warpSize>& values;
};

/// Waits for every lane in `mask` that has not returned.
WarpValues meet_warp(WarpOperation operation, unsigned mask, std::uint64_t value);

void* dynamic_shared();
/// Allocates storage for a __shared__ variable. It is never freed.
void* allocate_shared(std::size_t bytes);
/// On its first use in a block, poisons a variable and counts it against the shared memory limit.
void declare_shared(void* variable, std::size_t bytes);

/// Poisons the target at once. The copy itself happens only when the thread waits for it.
void start_copy(void* to, const void* from, std::size_t bytes, std::size_t zero_bytes);
void commit_copies();
void finish_copies(std::size_t batches_left);

}  // namespace emulator
