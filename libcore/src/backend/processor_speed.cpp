#include "stretto/backend/processor_speed.hpp"

namespace stretto {

ProcessorSpeed gpu_speed() {
  return {.raw_bytes_s = 1.5e10, .additions_s = 5.8e13, .samples_s = 9.1e9, .powers_s = 3.3e11};
}

ProcessorSpeed cpu_speed(int threads) {
  const double gain = 1.0 + 0.6 * (threads - 1);
  return {.raw_bytes_s = 1e9 * gain,
          .additions_s = 1.3e11 * gain,
          .samples_s = 2.4e7 * gain,
          .powers_s = 7e8 * gain};
}

}  // namespace stretto
