// What the pipelines ask of a processor.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "stretto/backend/stage.hpp"
#include "stretto/base/rows.hpp"

namespace stretto {

/// Uninitialised memory, aligned for any vector, and the way to free it.
using Allocation = std::unique_ptr<std::byte, std::function<void(std::byte*)>>;

/// One queue of work, used by one host thread at a time. Workers run side by side, which is how
/// reading, transfers and computation overlap. Failures throw DeviceError.
class Worker {
 public:
  virtual ~Worker() = default;

  /// Device memory. Every worker of the backend may use it.
  virtual Allocation allocate(Index bytes) = 0;
  /// Host memory that transfers quickly. It is slow to get, so keep it small.
  virtual Allocation allocate_pinned(Index bytes) = 0;

  /// Both views have the same rows and columns. They may be the very same memory.
  virtual void upload(HostRows<const std::byte> from, DeviceRows<std::byte> to) = 0;
  virtual void download(DeviceRows<const std::byte> from, HostRows<std::byte> to) = 0;
  virtual void copy(DeviceRows<const std::byte> from, DeviceRows<std::byte> to) = 0;

  /// Sets every element of row i to values[i].
  virtual void fill_rows(DeviceRows<float> rows, std::span<const float> values) = 0;
  /// The sum of each row, added in double.
  virtual std::vector<double> sum_rows(DeviceRows<const float> rows) = 0;

  /// This backend's implementation of the stage `S`, which runs on this worker.
  template <class S>
  std::unique_ptr<S> make(const typename S::Spec& spec = {}) {
    return std::unique_ptr<S>(static_cast<S*>(make_stage(typeid(S), &spec).release()));
  }
  /// make() without its types. See StageTable.
  virtual std::unique_ptr<Stage> make_stage(std::type_index stage, const void* spec) = 0;
};

/// A choice that changes a backend's speed and leaves its results the same.
struct Tunable {
  std::string name;
  std::string workload;        ///< The benchmark that it bears on.
  std::vector<Index> choices;  ///< The first is the default.
};

/// Values of Tunables by name. A backend passes over names and values that it does not offer.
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
  bool is_host = false;    ///< Device memory is host memory, so nothing need be staged.
  Index memory_bytes = 0;  ///< Free on the device when it was opened; 0 if is_host.
  PeakRates peak = {};
  int visible_devices = 1;  ///< Of its kind, itself included.
};

/// Any thread may call a backend. It outlives its workers, which outlive what they made.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual const BackendInfo& info() const = 0;
  virtual std::vector<Tunable> tunables() const = 0;
  /// Holds for the stages made from now on. Call it while no other thread uses the backend.
  virtual void tune(const Tuning& tuning) = 0;

  /// `threads` is how many host threads the worker's stages may use.
  virtual std::unique_ptr<Worker> make_worker(int threads) = 0;

  /// The device memory that the stage `S` would take on a worker of `threads` threads.
  template <class S>
  Footprint footprint(const typename S::Spec& spec, int threads) const {
    static_assert(S::kHasFootprint);
    return stage_footprint(typeid(S), &spec, threads);
  }
  /// footprint() without its types. See StageTable.
  virtual Footprint stage_footprint(std::type_index stage, const void* spec, int threads) const = 0;

  /// The most device memory that workers and stages have held at once since the last call.
  virtual Index take_peak_bytes() = 0;
  /// The energy that the device has used since some fixed time, if it can tell.
  virtual std::optional<double> energy_j() const { return std::nullopt; }
};

/// How the CUDA backend correlates a spectrum with the templates.
enum class CorrelationMethod {
  fused,  ///< Multiply, inverse transform and power in one kernel.
  cufft,  ///< Batched cuFFT between a multiply kernel and a power kernel.
};

struct CudaOptions {
  int device = 0;
  CorrelationMethod method = CorrelationMethod::fused;
};

/// The one function that the CUDA module exports. It returns a new Backend, or null with the reason
/// in `failure`. It looks at nothing else unless `build_id` is its own kBuildId.
using CudaFactory = Backend*(const char* build_id, const CudaOptions* options, char* failure,
                             std::size_t failure_size);
inline constexpr const char* kCudaFactoryName = "stretto_make_cuda_backend";

}  // namespace stretto
