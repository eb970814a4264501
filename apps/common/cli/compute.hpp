// Declares the computing options, and opens the backend and memory budget that they select.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "common/cli/tool.hpp"
#include "stretto/accel/accel_plan.hpp"
#include "stretto/backend/resources.hpp"

namespace stretto {

/// Declares -ncpus, and sets `threads` to its default: the number of processors that this process
/// may use.
void declare_threads(CommandLine& command_line, int& threads);

/// Devices that run concurrently. The host threads are divided among them.
struct Devices {
  std::vector<Resources> resources;
  std::vector<std::unique_ptr<Backend>>
      opened;  ///< Owns every backend but the first, which Compute owns.
};

class Compute : OptionGroup {
 public:
  /// Declares --backend, --device, -ncpus and --max-memory.
  explicit Compute(Tool& tool);
  /// Declares --method too, for a tool that searches for accelerated signals.
  void declare_method();
  /// Declares --method with only the ways to correlate.
  void declare_correlation();
  /// Declares --devices too, for a tool that calls devices().
  void declare_devices();

  const std::string& method() const { return method_; }
  int threads() const { return threads_; }

  // Call these before resources(). They let "auto" choose the CPU if one thread would finish before
  // CUDA could start. This matters because PRESTO's scripts run a tool once for each file, and run
  // many copies at once.

  /// Prefers the CPU for up to 64 MiB of input. It suits a tool that does little work for each
  /// byte.
  void prefer_cpu_if_small(const std::vector<Path>& inputs);
  /// Prefers the CPU if this search would take one thread less than 0.3 s.
  void prefer_cpu_if_small(const std::vector<Path>& inputs, const AccelSettings& search);

  /// Opens the backend on the first call. Throws DeviceError if CUDA is requested but unavailable.
  /// With "auto", a note says which backend was chosen.
  Resources resources();
  /// Opens a backend for each device in --devices or --device, or by default for every visible GPU.
  Devices devices();

  // Call these after resources().
  int device() const { return device_; }
  Provenance provenance() const;

 private:
  void open_backend();
  CudaOptions cuda_options(int device) const;

  Tool& tool_;
  std::string backend_name_ = "auto";
  std::string method_ = "auto";
  int device_ = 0;
  std::vector<int> listed_devices_;
  int threads_ = 1;
  Index max_memory_bytes_ = 0;
  bool is_small_ = false;
  std::unique_ptr<Backend> backend_;
};

}  // namespace stretto
