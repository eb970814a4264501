#include "stretto/cpu/backend.hpp"

namespace stretto::cpu {

std::unique_ptr<Backend> make_backend() {
  throw DeviceError("the CPU backend has no stages yet");
}

}  // namespace stretto::cpu
