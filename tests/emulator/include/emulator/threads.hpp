// What device code asks of the scheduler. One block runs at a time, so its state can be global.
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

/// A shape that a GPU would refuse becomes the thread's last error.
void enqueue_kernel(cudaStream_t stream, Kernel kernel);

/// Ends the process unless a kernel may be given this pointer.
void check_kernel_argument(const void* kernel, const void* pointer);
void check_launch_bounds(int most_threads, int least_blocks = 1);

/// The running thread's place in its block, with x the fastest.
int thread_rank();

struct BarrierCount {
  int arrived;
  int agreed;
};

/// Waits for every thread of the block that has not returned. They must wait at the same line.
BarrierCount meet_block(bool vote, const char* file, int line);

enum class WarpOperation { sync, shuffle, vote, match, reduce };

/// What the lanes of a warp brought to an operation. It holds until the caller next waits.
struct WarpValues {
  unsigned lanes;
  const std::array<std::uint64_t, warpSize>& values;
};

/// Waits for every lane in `mask` that has not returned.
WarpValues meet_warp(WarpOperation operation, unsigned mask, std::uint64_t value);

void* dynamic_shared();
/// The place of a __shared__ variable, for good.
void* allocate_shared(std::size_t bytes);
/// Counts a variable against the block's limit and poisons it, the first time that the block asks.
void declare_shared(void* variable, std::size_t bytes);

/// A copy poisons its target at once, and happens only when it is waited for.
void start_copy(void* to, const void* from, std::size_t bytes, std::size_t zero_bytes);
void commit_copies();
void finish_copies(std::size_t batches_left);

}  // namespace emulator
