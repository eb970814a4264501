// Runs the threads of a block as fibers. A lane runs until it must wait for another lane, and a
// warp runs until it must wait for the block. Threads therefore drift as far apart as CUDA allows,
// which exposes a missing barrier in either forward or reverse order.
#include "scheduler.hpp"

#include <fmt/format.h>

#include <bit>
#include <cstring>
#include <map>
#include <span>
#include <vector>

#include "faults.hpp"
#include "fiber.hpp"
#include "memory.hpp"
#include "settings.hpp"

namespace emulator {
namespace {

enum class State { ready, waits_for_warp, waits_for_block, returned };

struct PendingCopy {
  void* to;
  const void* from;
  std::size_t bytes;
  std::size_t zero_bytes;
  std::size_t batch;
};

struct Thread {
  Fiber fiber;
  int rank = 0;
  uint3 index{};
  State state = State::returned;

  // The warp operation or barrier that the thread is waiting at, and its arguments.
  WarpOperation operation = WarpOperation::sync;
  unsigned mask = 0;
  std::uint64_t value = 0;
  const char* file = nullptr;
  int line = 0;

  std::vector<PendingCopy> copies;
  std::size_t batches = 0;
};

struct Block {
  const Kernel* kernel = nullptr;
  std::vector<Thread> threads;  // Sized for the largest block so far.
  Thread* running = nullptr;

  // The results of the latest warp operation and block barrier.
  std::array<std::uint64_t, warpSize> warp_values{};
  BarrierCount barrier{};

  std::map<std::size_t, std::byte*> dynamic_by_size;
  std::byte* dynamic = nullptr;
  std::vector<void*> variables;
  std::size_t variable_bytes = 0;
  std::size_t most_shared_bytes = 0;
} block;

void wait(State state) {
  block.running->state = state;
  block.running->fiber.suspend();
}

void thread_main() {
  block.kernel->run_thread();
  wait(State::returned);
}

[[noreturn]] void fail_in(const Thread& thread, const std::string& message) {
  threadIdx = thread.index;
  fail(message);
}

/// Releases the lanes in the mask of `first`, if they have all arrived.
bool release_lanes(std::span<Thread> warp, const Thread& first) {
  unsigned lanes = 0;
  for (unsigned i = 0; i < warp.size(); ++i) {
    if ((first.mask >> i & 1) == 0 || warp[i].state == State::returned) {
      continue;
    }
    if (warp[i].state != State::waits_for_warp || warp[i].mask != first.mask ||
        warp[i].operation != first.operation) {
      return false;
    }
    lanes |= 1U << i;
  }
  for (unsigned rest = lanes; rest != 0; rest &= rest - 1) {
    const int i = std::countr_zero(rest);
    block.warp_values[i] = warp[i].value;
    warp[i].mask = lanes;
    warp[i].state = State::ready;
  }
  return true;
}

/// Runs a warp until each lane has returned or waits for the block.
void run_warp(std::span<Thread> warp) {
  for (bool released = true; released;) {
    for (std::size_t step = 0; step < warp.size(); ++step) {
      if (Thread& thread = warp[in_order(step, warp.size())]; thread.state == State::ready) {
        block.running = &thread;
        threadIdx = thread.index;
        thread.fiber.resume();
      }
    }
    released = false;
    const Thread* stuck = nullptr;
    for (const Thread& thread : warp) {
      if (thread.state == State::waits_for_warp) {
        released |= release_lanes(warp, thread);
        stuck = &thread;
      }
    }
    if (!released && stuck != nullptr) {
      fail_in(*stuck, fmt::format("not all the lanes of mask {:#010x} reach a warp's operation",
                                  stuck->mask));
    }
  }
}

/// Returns whether any thread was at a barrier.
bool release_barrier(std::span<Thread> threads) {
  block.barrier = {};
  const Thread* first = nullptr;
  for (Thread& thread : threads) {
    if (thread.state == State::returned) {
      continue;
    }
    first = first != nullptr ? first : &thread;
    if (thread.line != first->line ||
        (thread.file != first->file && std::strcmp(thread.file, first->file) != 0)) {
      fail_in(thread, fmt::format("threads wait at different barriers, {}:{} and {}:{}",
                                  first->file, first->line, thread.file, thread.line));
    }
    ++block.barrier.arrived;
    block.barrier.agreed += static_cast<int>(thread.value);
    thread.state = State::ready;
  }
  return first != nullptr;
}

void run_block(std::span<Thread> threads) {
  std::memset(block.dynamic, kPoison, block.kernel->dynamic_shared_bytes);
  block.variables.clear();
  block.variable_bytes = 0;
  for (Thread& thread : threads) {
    thread.fiber.restart(thread_main);
    thread.state = State::ready;
    thread.copies.clear();
  }
  const std::size_t warps = (threads.size() + warpSize - 1) / warpSize;
  do {
    for (std::size_t step = 0; step < warps; ++step) {
      const std::span rest = threads.subspan(in_order(step, warps) * warpSize);
      run_warp(rest.first(std::min<std::size_t>(rest.size(), warpSize)));
    }
  } while (release_barrier(threads));
}

std::size_t volume(dim3 shape) {
  return std::size_t{shape.x} * shape.y * shape.z;
}

uint3 index_in(dim3 shape, std::size_t rank) {
  return {static_cast<unsigned>(rank % shape.x), static_cast<unsigned>(rank / shape.x % shape.y),
          static_cast<unsigned>(rank / shape.x / shape.y)};
}

}  // namespace

void run_kernel(const Kernel& kernel, std::size_t most_shared_bytes) {
  block.kernel = &kernel;
  block.most_shared_bytes = most_shared_bytes;
  std::byte*& dynamic = block.dynamic_by_size[kernel.dynamic_shared_bytes];
  block.dynamic = dynamic =
      dynamic != nullptr ? dynamic : allocate(Space::shared, kernel.dynamic_shared_bytes);
  block.threads.resize(std::max(block.threads.size(), volume(kernel.block)));
  const std::span threads(block.threads.data(), volume(kernel.block));
  for (int rank = 0; rank < std::ssize(threads); ++rank) {
    threads[rank].rank = rank;
    threads[rank].index = index_in(kernel.block, rank);
  }
  gridDim = kernel.grid;
  blockDim = kernel.block;
  running_kernel = kernel.address;
  for (std::size_t step = 0; step < volume(kernel.grid); ++step) {
    blockIdx = index_in(kernel.grid, in_order(step, volume(kernel.grid)));
    run_block(threads);
  }
  running_kernel = nullptr;
}

void check_launch_bounds(int most_threads, int /*least_blocks*/) {
  if (volume(blockDim) > static_cast<std::size_t>(most_threads)) {
    fail(fmt::format("{} threads exceed the kernel's launch bounds of {}", volume(blockDim),
                     most_threads));
  }
}

int thread_rank() {
  return block.running->rank;
}

BarrierCount meet_block(bool vote, const char* file, int line) {
  Thread& thread = *block.running;
  thread.value = vote ? 1 : 0;
  thread.file = file;
  thread.line = line;
  wait(State::waits_for_block);
  return block.barrier;
}

WarpValues meet_warp(WarpOperation operation, unsigned mask, std::uint64_t value) {
  Thread& thread = *block.running;
  if ((mask >> thread.rank % warpSize & 1) == 0) {
    fail(fmt::format("a lane is not in its own mask, {:#010x}", mask), __builtin_return_address(0));
  }
  thread.operation = operation;
  thread.mask = mask;
  thread.value = value;
  wait(State::waits_for_warp);
  return {thread.mask, block.warp_values};
}

void* dynamic_shared() {
  return block.dynamic;
}

void* allocate_shared(std::size_t bytes) {
  return allocate(Space::shared, bytes);
}

void declare_shared(void* variable, std::size_t bytes) {
  if (std::find(block.variables.begin(), block.variables.end(), variable) !=
      block.variables.end()) {
    return;
  }
  block.variables.push_back(variable);
  block.variable_bytes += bytes;
  const std::size_t dynamic_bytes = block.kernel->dynamic_shared_bytes;
  if (block.variable_bytes > kPlainSharedBytes ||
      block.variable_bytes + dynamic_bytes > block.most_shared_bytes) {
    fail(fmt::format("too much shared memory: {} bytes declared and {} dynamic",
                     block.variable_bytes, dynamic_bytes));
  }
  std::memset(variable, kPoison, bytes);
}

void start_copy(void* to, const void* from, std::size_t bytes, std::size_t zero_bytes) {
  const auto addresses =
      reinterpret_cast<std::uintptr_t>(to) | reinterpret_cast<std::uintptr_t>(from);
  if ((bytes != 4 && bytes != 8 && bytes != 16) || addresses % bytes != 0 || zero_bytes > bytes) {
    fail(fmt::format("misaligned copy of {} bytes from {} to {}", bytes, from, to),
         __builtin_return_address(0));
  }
  std::memset(to, kPoison, bytes);
  block.running->copies.push_back(
      {to, from, bytes - zero_bytes, zero_bytes, block.running->batches});
}

void commit_copies() {
  ++block.running->batches;
}

void finish_copies(std::size_t batches_left) {
  Thread& thread = *block.running;
  auto copy = thread.copies.begin();
  for (; copy != thread.copies.end() && copy->batch + batches_left < thread.batches; ++copy) {
    std::memcpy(copy->to, copy->from, copy->bytes);
    std::memset(static_cast<std::byte*>(copy->to) + copy->bytes, 0, copy->zero_bytes);
  }
  thread.copies.erase(thread.copies.begin(), copy);
}

}  // namespace emulator
