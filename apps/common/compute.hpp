// The options of a tool that computes, and the backend and budget that they lead to.
#pragma once

#include <memory>
#include <string>

#include "common/tool.hpp"
#include "stretto/resources.hpp"

namespace stretto {

/// Declares -ncpus, and sets `threads` to its default: the processors that this process may use.
void declare_threads(CommandLine& command_line, int& threads);

class Compute {
 public:
  /// Declares --backend, --device, -ncpus and --max-memory.
  explicit Compute(Tool& tool);
  /// Declares --method too, for a tool that correlates.
  void declare_method();

  /// After Tool::parse(): opens the backend, once. Throws DeviceError if CUDA is asked for and
  /// cannot be had; with "auto" it says what it chose.
  Resources resources();

  // After resources().
  int device() const { return device_; }
  Provenance provenance() const;

 private:
  void open_backend();

  Tool& tool_;
  std::string backend_name_ = "auto";
  std::string method_ = "fused";
  int device_ = 0;
  int threads_ = 1;
  Index max_memory_bytes_ = 0;
  std::unique_ptr<Backend> backend_;
};

}  // namespace stretto
