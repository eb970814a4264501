#include "stretto/pulse_finder.hpp"

#include "stages.hpp"

namespace stretto::gpu {

std::unique_ptr<PulseFinder> make_pulse_finder(const Queue&, const PulsePlan&) {
  throw DeviceError("this stage is not written");
}

Index pulse_finder_bytes(const Device&, const PulsePlan&) {
  throw DeviceError("this stage is not written");
}

}  // namespace stretto::gpu
