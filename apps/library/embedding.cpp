#include "library/embedding.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <limits>

#include "library/host/backends.hpp"
#include "library/host/host_limits.hpp"

namespace stretto {
namespace {

std::unique_ptr<Backend> open_backend(Processor processor, int device) {
  if (processor != Processor::cpu) {
    Dl_info self{};
    require(::dladdr(reinterpret_cast<void*>(&open_backend), &self) != 0, "the library is loaded");
    try {
      return open_cuda_backend({device},
                               std::filesystem::path(self.dli_fname).parent_path() / "stretto");
    } catch (const DeviceError&) {
      if (processor == Processor::cuda) {
        throw;
      }
    }
  }
  return open_cpu_backend();
}

}  // namespace

OpenProcessor::OpenProcessor(Processor processor, int device, int threads, std::size_t memory_bytes)
    : threads_(threads > 0 ? threads : available_threads()),
      memory_bytes_(static_cast<Index>(
          std::min<std::size_t>(memory_bytes, std::numeric_limits<Index>::max()))) {
  if (threads < 0 || device < 0) {
    throw UsageError("neither the threads nor the device can be negative");
  }
  backend_ = open_backend(processor, device);
}

Resources OpenProcessor::resources(Monitor& monitor) const {
  return {*backend_, monitor, threads_, memory_budget(backend_->info(), memory_bytes_)};
}

}  // namespace stretto
