#include "backend/device.hpp"

#include <array>

namespace stretto::gpu {
namespace {

constexpr int kOldestCapability = 70;

std::string version_text(int version) {
  return std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

}  // namespace

int count_devices() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaErrorInsufficientDriver) {
    int driver = 0;
    check(cudaDriverGetVersion(&driver), "ask the driver's version");
    throw DeviceError("the NVIDIA driver supports CUDA " + version_text(driver) +
                      ", and this build needs " + version_text(CUDART_VERSION));
  }
  if (status == cudaErrorNoDevice || (status == cudaSuccess && count == 0)) {
    throw DeviceError("no GPU is visible");
  }
  check(status, "list the GPUs");
  return count;
}

void check(cudaError_t status, const char* action) {
  if (status != cudaSuccess) {
    cudaGetLastError();  // Clears the error, so that a later call does not report it.
    throw DeviceError(std::string("CUDA cannot ") + action + ": " + cudaGetErrorString(status));
  }
}

Device::Device(const CudaOptions& options) : options_(options) {
  if (const int count = count_devices(); options.device >= count) {
    throw DeviceError("there is no GPU " + std::to_string(options.device) +
                      "; those visible are 0 to " + std::to_string(count - 1));
  }
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, options.device), "describe the GPU");
  name_ = properties.name;
  multiprocessors_ = properties.multiProcessorCount;
  shared_bytes_ = static_cast<Index>(properties.sharedMemPerBlockOptin);
  if (10 * properties.major + properties.minor < kOldestCapability) {
    throw DeviceError(name_ + " is older than compute capability 7.0");
  }
  if (options_.method == CorrelationMethod::automatic) {
    // Data-centre GPUs from the A100 on. The others have a quarter of their tensor rate per float.
    const bool has_fast_tensors =
        properties.major >= 8 && properties.major < 12 && properties.minor == 0;
    options_.method = has_fast_tensors ? CorrelationMethod::tensor : CorrelationMethod::fused;
  }
  select();
}

void Device::select() const {
  check(cudaSetDevice(options_.device), "open the GPU");
}

Index Device::free_bytes() const {
  select();
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "measure the GPU's memory");
  return static_cast<Index>(free);
}

PeakRates Device::peak_rates() const {
  const auto attribute = [this](cudaDeviceAttr which) {
    int value = 0;
    check(cudaDeviceGetAttribute(&value, which, options_.device), "describe the GPU");
    return static_cast<double>(value);
  };
  const double capability = 10 * attribute(cudaDevAttrComputeCapabilityMajor) +
                            attribute(cudaDevAttrComputeCapabilityMinor);
  const double cycles_s = 1e3 * attribute(cudaDevAttrClockRate) * multiprocessors_;
  const double fp32_cores = capability <= 80 ? 64 : 128;
  return {
      2e3 * attribute(cudaDevAttrMemoryClockRate) * attribute(cudaDevAttrGlobalMemoryBusWidth) / 8,
      cycles_s * (capability == 75 ? 64 : 128), cycles_s * 2 * fp32_cores};
}

std::string Device::bus_id() const {
  std::array<char, 32> id{};
  check(cudaDeviceGetPCIBusId(id.data(), id.size(), options_.device), "describe the GPU");
  return id.data();
}

Allocation Device::allocate(Index bytes) {
  select();
  return memory_.allocate(bytes);
}

Allocation Device::allocate_pinned(Index bytes) {
  select();
  return pinned_.allocate(bytes);
}

}  // namespace stretto::gpu
