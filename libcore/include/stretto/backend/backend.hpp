// The interface that the CPU and CUDA backends give to the pipelines.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "stretto/backend/stage.hpp"
#include "stretto/base/rows.hpp"

namespace stretto {

/// Uninitialised memory, aligned for any SIMD vector, with its deleter.
using Allocation = std::unique_ptr<std::byte, std::function<void(std::byte*)>>;

/// One queue of work, used by one host thread at a time. Workers run side by side, which is how
/// reading, transfers and computation overlap. Failures throw DeviceError.
class Worker {
 public:
  virtual ~Worker() = default;

  /// Allocates device memory, which every worker of the backend may use.
  virtual Allocation allocate(Index bytes) = 0;
  /// Allocates pinned host memory, which transfers quickly. Allocation is slow, so ask for little.
  virtual Allocation allocate_pinned(Index bytes) = 0;

  /// `from` and `to` have the same shape. They may be the same memory.
  virtual void upload(HostRows<const std::byte> from, DeviceRows<std::byte> to) = 0;
  virtual void download(DeviceRows<const std::byte> from, HostRows<std::byte> to) = 0;
  virtual void copy(DeviceRows<const std::byte> from, DeviceRows<std::byte> to) = 0;

  /// Sets every element of row i to values[i].
  virtual void fill_rows(DeviceRows<float> rows, std::span<const float> values) = 0;
  /// Returns the sum of each row, accumulated in double precision.
  virtual std::vector<double> sum_rows(DeviceRows<const float> rows) = 0;

  /// Makes this backend's implementation of the stage `S`, to run on this worker.
  template <class S>
  std::unique_ptr<S> make(const typename S::Spec& spec = {}) {
    return std::unique_ptr<S>(static_cast<S*>(make_stage(typeid(S), &spec).release()));
  }
  /// The type-erased form of make(). See StageTable.
  virtual std::unique_ptr<Stage> make_stage(std::type_index stage, const void* spec) = 0;
};

/// A choice that changes a backend's speed and leaves its results the same.
struct Tunable {
  std::string name;
  std::string workload;        ///< The benchmark whose speed it affects.
  std::vector<Index> choices;  ///< The first is the default.
};

/// Values of Tunables by name. A backend ignores names and values that it does not offer.
using Tuning = std::map<std::string, Index>;

/// A processor's peak rates, calculated from its clocks and widths. They are 0 where unknown.
struct PeakRates {
  double memory_bytes_s = 0.0;
  double shared_bytes_s = 0.0;  ///< Reads of a GPU's shared memory.
  double flops = 0.0;           ///< In single precision; a multiply-add is two.
};

struct BackendInfo {
  std::string name;        ///< "cpu" or "cuda".
  std::string device;      ///< The model of the processor.
  bool is_host = false;    ///< Device memory is host memory, so data need no transfer.
  Index memory_bytes = 0;  ///< Free on the device when it was opened; 0 if is_host.
  PeakRates peak = {};
  int visible_devices = 1;  ///< The number of devices of this kind, including this one.
};

/// Any thread may call a backend. It must outlive its workers, and they their stages and memory.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual const BackendInfo& info() const = 0;
  virtual std::vector<Tunable> tunables() const = 0;
  /// Applies to the stages made from now on. Call it while no other thread uses the backend.
  virtual void tune(const Tuning& tuning) = 0;

  /// `threads` is how many host threads the worker's stages may use.
  virtual std::unique_ptr<Worker> make_worker(int threads) = 0;

  /// The device memory that the stage `S` would take on a worker of `threads` threads.
  template <class S>
  Footprint footprint(const typename S::Spec& spec, int threads) const {
    static_assert(S::kHasFootprint);
    return stage_footprint(typeid(S), &spec, threads);
  }
  /// The type-erased form of footprint(). See StageTable.
  virtual Footprint stage_footprint(std::type_index stage, const void* spec, int threads) const = 0;

  /// The most device memory that workers and stages have held at once since the last call.
  virtual Index take_peak_bytes() = 0;
  /// The energy that the device has used since some fixed time, if the device reports it.
  virtual std::optional<double> energy_j() const { return std::nullopt; }
};

/// How the CUDA backend correlates a spectrum with the templates.
enum class CorrelationMethod {
  automatic,  ///< `tensor` on the GPUs whose tensor cores outrun their floats, and else `fused`.
  fused,      ///< Multiply, inverse transform and power in one kernel.
  cufft,      ///< Batched cuFFT between a multiply kernel and a power kernel.
  tensor,  ///< Matrix products on tensor cores. Wide templates, and GPUs without them, use `fused`.
};

/// The method that --method calls by this name. Any other name gives the default.
constexpr CorrelationMethod correlation_method(std::string_view name) {
  using enum CorrelationMethod;
  return name == "fused" ? fused : name == "cufft" ? cufft : name == "tensor" ? tensor : automatic;
}

struct CudaOptions {
  int device = 0;
  CorrelationMethod method = CorrelationMethod::automatic;
};

/// The one function that the CUDA module exports. It returns a new Backend, or null with the reason
/// in `failure`. It checks `build_id` against its own kBuildId before it reads any other argument.
using CudaFactory = Backend*(const char* build_id, const CudaOptions* options, char* failure,
                             std::size_t failure_size);
inline constexpr const char* kCudaFactoryName = "stretto_make_cuda_backend";

}  // namespace stretto
