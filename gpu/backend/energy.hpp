#pragma once

#include <optional>
#include <string>

namespace stretto::gpu {

/// Returns the joules that the GPU at a PCI address has used since its driver loaded, or nothing if
/// NVML cannot report them. The counter updates only a few tens of times per second.
std::optional<double> read_energy_j(const std::string& bus_id);

}  // namespace stretto::gpu
