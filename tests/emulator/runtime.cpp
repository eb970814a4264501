// CUDA's runtime, apart from streams: errors, the device's description, memory, copies and
// launches.
#include <fmt/format.h>

#include <cstdio>
#include <cstring>
#include <limits>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

#include "faults.hpp"
#include "memory.hpp"
#include "scheduler.hpp"
#include "settings.hpp"
#include "streams.hpp"

namespace emulator {
namespace {

thread_local cudaError_t last_error = cudaSuccess;

cudaError_t refuse(cudaError_t error) {
  return last_error = error;
}

cudaError_t check_device(int device) {
  return device == 0 ? cudaSuccess : refuse(cudaErrorInvalidDevice);
}

cudaError_t allocate_in(Space space, void** memory, std::size_t bytes) {
  watch_for_faults();
  *memory = allocate(space, bytes);
  return *memory != nullptr ? cudaSuccess : refuse(cudaErrorMemoryAllocation);
}

cudaError_t free_in(Space space, void* memory) {
  cudaDeviceSynchronize();
  return memory == nullptr || release(space, memory) ? cudaSuccess : refuse(cudaErrorInvalidValue);
}

void copy_rows(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
               std::size_t row_bytes, std::size_t rows) {
  for (std::size_t row = 0; row < rows; ++row) {
    std::memcpy(static_cast<std::byte*>(to) + row * to_pitch,
                static_cast<const std::byte*>(from) + row * from_pitch, row_bytes);
  }
}

std::mutex limits_mutex;
std::map<const void*, int> dynamic_shared_limits;

std::optional<int> dynamic_shared_limit(const void* kernel) {
  const std::lock_guard lock(limits_mutex);
  const auto found = dynamic_shared_limits.find(kernel);
  return found == dynamic_shared_limits.end() ? std::nullopt : std::optional(found->second);
}

bool fits(dim3 shape, dim3 most) {
  return shape.x > 0 && shape.y > 0 && shape.z > 0 && shape.x <= most.x && shape.y <= most.y &&
         shape.z <= most.z;
}

}  // namespace

void enqueue_kernel(cudaStream_t stream, Kernel kernel) {
  const std::optional<int> limit = dynamic_shared_limit(kernel.address);
  if (!fits(kernel.grid, {std::numeric_limits<int>::max(), 65535, 65535}) ||
      !fits(kernel.block, {1024, 1024, 64}) ||
      kernel.block.x * kernel.block.y * kernel.block.z > 1024) {
    refuse(cudaErrorInvalidConfiguration);
  } else if (kernel.dynamic_shared_bytes >
             (limit ? static_cast<std::size_t>(*limit) : kPlainSharedBytes)) {
    refuse(cudaErrorInvalidValue);
  } else {
    const std::size_t most_bytes = limit ? settings().shared_bytes : kPlainSharedBytes;
    enqueue(stream, [kernel = std::move(kernel), most_bytes] { run_kernel(kernel, most_bytes); });
  }
}

void check_kernel_argument(const void* kernel, const void* pointer) {
  if (pointer != nullptr && !find_region(pointer)) {
    fail(fmt::format("a kernel is given {}, which is neither device nor pinned memory", pointer),
         kernel);
  }
}

}  // namespace emulator

using namespace emulator;

cudaError_t cudaGetLastError() {
  return std::exchange(last_error, cudaSuccess);
}

const char* cudaGetErrorString(cudaError_t error) {
  switch (error) {
    case cudaSuccess:
      return "no error";
    case cudaErrorInvalidValue:
      return "invalid argument";
    case cudaErrorMemoryAllocation:
      return "out of memory";
    case cudaErrorInvalidConfiguration:
      return "invalid configuration argument";
    case cudaErrorInvalidPitchValue:
      return "invalid pitch argument";
    case cudaErrorInvalidDevice:
      return "invalid device ordinal";
    default:
      return "unknown error";
  }
}

cudaError_t cudaDriverGetVersion(int* version) {
  *version = CUDART_VERSION;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  *count = visible != nullptr && *visible == '\0' ? 0 : 1;
  return *count > 0 ? cudaSuccess : refuse(cudaErrorNoDevice);
}

cudaError_t cudaSetDevice(int device) {
  return check_device(device);
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  *properties = {"Emulated GPU (runs on the CPU)", 7, 5, 4, settings().shared_bytes};
  return check_device(device);
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  switch (attribute) {
    case cudaDevAttrComputeCapabilityMajor:
      *value = 7;
      break;
    case cudaDevAttrComputeCapabilityMinor:
      *value = 5;
      break;
    case cudaDevAttrGlobalMemoryBusWidth:
      *value = 64;
      break;
    case cudaDevAttrClockRate:
    case cudaDevAttrMemoryClockRate:
      *value = 1'000'000;
      break;
  }
  return check_device(device);
}

cudaError_t cudaDeviceGetPCIBusId(char* id, int size, int device) {
  std::snprintf(id, size, "none");
  return check_device(device);
}

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  *free = free_device_bytes();
  *total = settings().memory_bytes;
  return cudaSuccess;
}

cudaError_t cudaMalloc(void** memory, std::size_t bytes) {
  return allocate_in(Space::device, memory, bytes);
}

cudaError_t cudaMallocHost(void** memory, std::size_t bytes) {
  return allocate_in(Space::pinned, memory, bytes);
}

cudaError_t cudaFree(void* memory) {
  return free_in(Space::device, memory);
}

cudaError_t cudaFreeHost(void* memory) {
  return free_in(Space::pinned, memory);
}

cudaError_t cudaMemsetAsync(void* to, int value, std::size_t bytes, cudaStream_t stream) {
  if (bytes == 0) {
    return cudaSuccess;
  }
  if (const std::optional<Region> region = find_region(to); !region || !region->holds(to, bytes)) {
    return refuse(cudaErrorInvalidValue);
  }
  enqueue(stream, [=] { std::memset(to, value, bytes); });
  return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return cudaMemcpy2DAsync(to, bytes, from, bytes, bytes, 1, kind, stream);
}

cudaError_t cudaMemcpy2DAsync(void* to, std::size_t to_pitch, const void* from,
                              std::size_t from_pitch, std::size_t row_bytes, std::size_t rows,
                              cudaMemcpyKind /*kind*/, cudaStream_t stream) {
  if (rows == 0 || row_bytes == 0) {
    return cudaSuccess;
  }
  if (std::min(to_pitch, from_pitch) < row_bytes) {
    return refuse(cudaErrorInvalidPitchValue);
  }
  const std::optional<Region> source = find_region(from);
  const std::optional<Region> target = find_region(to);
  if ((source && !source->holds(from, (rows - 1) * from_pitch + row_bytes)) ||
      (target && !target->holds(to, (rows - 1) * to_pitch + row_bytes))) {
    return refuse(cudaErrorInvalidValue);
  }
  // CUDA has finished with pageable memory by the time that the call returns.
  if (source || !target) {
    enqueue(stream, [=] { copy_rows(to, to_pitch, from, from_pitch, row_bytes, rows); });
    return target ? cudaSuccess : cudaStreamSynchronize(stream);
  }
  std::vector<std::byte> staged(rows * row_bytes);
  copy_rows(staged.data(), row_bytes, from, from_pitch, row_bytes, rows);
  enqueue(stream, [=, staged = std::move(staged)] {
    copy_rows(to, to_pitch, staged.data(), row_bytes, row_bytes, rows);
  });
  return cudaSuccess;
}

// A kernel's static shared memory is known only when it runs, and is checked then. We report no
// dynamic shared memory until the caller requests some, so that the caller always makes the
// request.
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* kernel) {
  *attributes = {0, dynamic_shared_limit(kernel).value_or(0), 75};
  return cudaSuccess;
}

cudaError_t cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute attribute, int value) {
  if (attribute == cudaFuncAttributePreferredSharedMemoryCarveout) {
    return cudaSuccess;  // It changes only the speed.
  }
  if (static_cast<std::size_t>(value) > settings().shared_bytes) {
    return refuse(cudaErrorInvalidValue);
  }
  const std::lock_guard lock(limits_mutex);
  dynamic_shared_limits[kernel] = value;
  return cudaSuccess;
}
