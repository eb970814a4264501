#pragma once

#include <filesystem>
#include <memory>

#include "stretto/backend/backend.hpp"

namespace stretto {

std::unique_ptr<Backend> open_cpu_backend();

/// Loads the CUDA module from `folder`, or by default from the tools' own installation. Throws a
/// DeviceError that says what is missing: the module, a library, the driver or the device.
/// STRETTO_CUDA_MODULE selects another module, such as the emulator's, and skips the check for a
/// driver.
std::unique_ptr<Backend> open_cuda_backend(const CudaOptions& options,
                                           const std::filesystem::path& folder = {});

}  // namespace stretto
