// The delay of radio waves in the interstellar plasma.
#pragma once

namespace stretto {

/// The cold-plasma delay, with the conventional dispersion constant of pulsar timing.
constexpr double dispersion_delay_s(double dm, double freq_mhz) {
  return dm / (0.000241 * freq_mhz * freq_mhz);
}

/// The delay across a band for a DM of 1, from the centres of its outermost channels.
constexpr double sweep_s_per_dm(double low_mhz, double high_mhz) {
  return dispersion_delay_s(1.0, low_mhz) - dispersion_delay_s(1.0, high_mhz);
}

}  // namespace stretto
