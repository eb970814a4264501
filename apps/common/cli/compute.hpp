// The options of a tool that computes, and the backend and budget that they lead to.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "common/cli/tool.hpp"
#include "stretto/accel/accel_plan.hpp"
#include "stretto/backend/resources.hpp"

namespace stretto {

/// Declares -ncpus, and sets `threads` to its default: the processors that this process may use.
void declare_threads(CommandLine& command_line, int& threads);

/// Several devices that work side by side, each with its share of the threads.
struct Devices {
  std::vector<Resources> resources;
  std::vector<std::unique_ptr<Backend>> opened;  ///< All but the first, which is the Compute's.
};

class Compute {
 public:
  /// Declares --backend, --device, -ncpus and --max-memory.
  explicit Compute(Tool& tool);
  /// Declares --method too, for a tool that searches for accelerated signals.
  void declare_method();
  /// Declares --devices too, for a tool that calls devices().
  void declare_devices();

  /// After Tool::parse().
  const std::string& method() const { return method_; }
  int threads() const { return threads_; }

  // Before resources(). These let "auto" take the CPU if one thread would be done before CUDA had
  // started, because PRESTO's scripts call a tool once for each file, and many at once.

  /// For a tool that does little with each byte.
  void prefer_cpu_if_small(const std::vector<Path>& inputs);
  void prefer_cpu_if_small(const std::vector<Path>& inputs, const AccelSettings& search);

  /// After Tool::parse(): opens the backend, once. Throws DeviceError if CUDA is asked for and
  /// cannot be had; with "auto" it says what it chose.
  Resources resources();
  /// The same for each device listed, or else for every visible GPU.
  Devices devices();

  // After resources().
  int device() const { return device_; }
  Provenance provenance() const;

 private:
  void open_backend();
  CudaOptions cuda_options(int device) const;

  Tool& tool_;
  std::string backend_name_ = "auto";
  std::string method_ = "fused";
  int device_ = 0;
  std::vector<int> listed_devices_;
  int threads_ = 1;
  Index max_memory_bytes_ = 0;
  bool is_small_ = false;
  std::unique_ptr<Backend> backend_;
};

}  // namespace stretto
