#include "stretto/pulse_finder.hpp"

#include "factories.hpp"

namespace stretto::cpu {

std::unique_ptr<PulseFinder> make_pulse_finder(const Context&, const PulsePlan&) {
  throw DeviceError("this stage is not written");
}

Index pulse_finder_bytes(const PulsePlan&, int) {
  throw DeviceError("this stage is not written");
}

}  // namespace stretto::cpu
