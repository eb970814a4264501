// NVML comes with the driver but is often missing from containers, so it is loaded with dlopen.
#include "backend/energy.hpp"

#include <dlfcn.h>

namespace stretto::gpu {
namespace {

/// Each function returns 0 on success.
struct Nvml {
  int (*find_device)(const char* bus_id, void** device) = nullptr;
  int (*read_energy)(void* device, unsigned long long* millijoules) = nullptr;
};

template <class Function>
bool find(void* library, const char* name, Function*& function) {
  function = reinterpret_cast<Function*>(::dlsym(library, name));
  return function != nullptr;
}

std::optional<Nvml> load_nvml() {
  void* library = ::dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);
  int (*start)() = nullptr;
  Nvml nvml;
  if (library != nullptr && find(library, "nvmlInit_v2", start) &&
      find(library, "nvmlDeviceGetHandleByPciBusId_v2", nvml.find_device) &&
      find(library, "nvmlDeviceGetTotalEnergyConsumption", nvml.read_energy) && start() == 0) {
    return nvml;
  }
  return std::nullopt;
}

}  // namespace

std::optional<double> read_energy_j(const std::string& bus_id) {
  static const std::optional<Nvml> nvml = load_nvml();
  void* device = nullptr;
  unsigned long long millijoules = 0;
  if (nvml && nvml->find_device(bus_id.c_str(), &device) == 0 &&
      nvml->read_energy(device, &millijoules) == 0) {
    return 1e-3 * static_cast<double>(millijoules);
  }
  return std::nullopt;
}

}  // namespace stretto::gpu
