#pragma once

#include <optional>
#include <string>

namespace stretto::gpu {

/// What the GPU at a PCI address has used since its driver loaded, where NVML is there to tell. The
/// count moves only some tens of times a second.
std::optional<double> read_energy_j(const std::string& bus_id);

}  // namespace stretto::gpu
