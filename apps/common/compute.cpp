#include "common/compute.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "common/backends.hpp"
#include "common/host_limits.hpp"
#include "common/saved_tuning.hpp"

namespace stretto {
namespace {

// The shares of free memory that a budget takes by default. The rest is for staging, results, the
// page cache and the CUDA libraries.
constexpr double kHostShare = 0.6;
constexpr double kDeviceShare = 0.9;

std::string backend_from_environment() {
  const char* value = std::getenv("STRETTO_BACKEND");
  std::string name = value == nullptr || *value == '\0' ? "auto" : value;
  if (name != "auto" && name != "cpu" && name != "cuda") {
    throw UsageError(fmt::format("STRETTO_BACKEND: '{}' is not one of auto, cpu, cuda", name));
  }
  return name;
}

}  // namespace

void declare_threads(CommandLine& command_line, int& threads) {
  threads = available_threads();
  command_line.option("ncpus", threads, {1, 4096}, "Threads to use");
}

Compute::Compute(Tool& tool) : tool_(tool) {
  CommandLine& command_line = tool.command_line();
  command_line.section("Computing");
  command_line.choice("backend", backend_name_, {"auto", "cpu", "cuda"},
                      "Where to compute; also STRETTO_BACKEND");
  command_line.option("device", device_, {0, 1023}, "Which of the visible GPUs");
  declare_threads(command_line, threads_);
  command_line.custom(
      "max-memory", "SIZE",
      [this](const std::string& text) { max_memory_bytes_ = parse_bytes(text); },
      "Working memory on the backend, such as 512M or 8G [most of what is free]");
}

void Compute::declare_method() {
  tool_.command_line().section("Computing");
  tool_.command_line().choice("method", method_, {"fused", "cufft"}, "How the GPU correlates");
}

void Compute::open_backend() {
  const CommandLine& command_line = tool_.command_line();
  const std::string name =
      command_line.given("backend") ? backend_name_ : backend_from_environment();
  if (name != "cpu") {
    try {
      backend_ = open_cuda_backend(
          {device_, method_ == "fused" ? CorrelationMethod::fused : CorrelationMethod::cufft});
      if (name == "auto") {
        tool_.console().note("using CUDA on " + backend_->info().device);
      }
      return;
    } catch (const DeviceError& error) {
      if (name == "cuda") {
        throw;
      }
      tool_.console().note(fmt::format("using the CPU: {}", error.what()));
    }
  }
  backend_ = open_cpu_backend();
  for (const char* option : {"device", "method"}) {
    if (command_line.given(option)) {
      tool_.console().note(fmt::format("--{} has no effect on the CPU", option));
    }
  }
}

Resources Compute::resources() {
  if (!backend_) {
    tool_.monitor().time("start", [this] {
      open_backend();
      apply_saved_tuning(*backend_, tool_.console());
    });
  }
  const BackendInfo& info = backend_->info();
  Index budget =
      static_cast<Index>(info.is_host ? kHostShare * static_cast<double>(available_memory_bytes())
                                      : kDeviceShare * static_cast<double>(info.memory_bytes));
  if (max_memory_bytes_ > 0) {
    budget = info.is_host ? max_memory_bytes_ : std::min(budget, max_memory_bytes_);
  }
  return {*backend_, tool_.monitor(), threads_, budget};
}

Provenance Compute::provenance() const {
  Provenance provenance = tool_.provenance();
  provenance.backend = backend_->info().name;
  provenance.device = backend_->info().device;
  return provenance;
}

}  // namespace stretto
