// One GPU: its limits, its tuning and the memory that we hold on it.
#pragma once

#include <cuda_runtime_api.h>

#include <string>

#include "backend/memory_pool.hpp"
#include "stretto/backend/backend.hpp"

namespace stretto::gpu {

/// Throws a DeviceError, "CUDA cannot <action>: <reason>", unless `status` is success.
void check(cudaError_t status, const char* action);

/// Returns the number of visible GPUs. Throws DeviceError if there are none.
int count_devices();

/// The values of the backend's Tunables, which backend.cpp lists with their choices.
struct TuningParams {
  Index trials_per_warp = 0;
  Index shared_kib = 0;
  Index segment_length = 0;
  Index teams_per_block = 0;
  Index quads_per_block = 0;
  Index segments_per_team = 0;
  Index cufft_batch_mib = 0;
};

class Device {
 public:
  /// Throws a DeviceError that says why the GPU cannot be used.
  explicit Device(const CudaOptions& options);

  /// Makes this the calling thread's GPU.
  void select() const;

  const std::string& name() const { return name_; }
  /// Never `automatic`.
  CorrelationMethod method() const { return options_.method; }
  int multiprocessors() const { return multiprocessors_; }
  /// The maximum shared memory per block, with opt-in.
  Index shared_bytes() const { return shared_bytes_; }
  Index free_bytes() const;
  PeakRates peak_rates() const;
  /// The PCI address, such as 0000:3B:00.0. Unlike the ordinal, it is the same in every process.
  std::string bus_id() const;

  const TuningParams& params() const { return params_; }
  void set_params(const TuningParams& params) { params_ = params; }

  Allocation allocate(Index bytes);
  /// Host memory that kernels can also address.
  Allocation allocate_pinned(Index bytes);
  Index take_peak_bytes() { return memory_.take_peak_bytes(); }

 private:
  CudaOptions options_;
  std::string name_;
  int multiprocessors_ = 0;
  Index shared_bytes_ = 0;
  TuningParams params_;
  MemoryPool memory_{cudaMalloc, cudaFree, MemoryPool::Reuse::exact, "on the GPU"};
  MemoryPool pinned_{cudaMallocHost, cudaFreeHost, MemoryPool::Reuse::loose, "of pinned memory"};
};

}  // namespace stretto::gpu
