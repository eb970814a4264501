// The spacing of a band's channels, which may have gaps between them. Each function takes the
// channels' centres in ascending order.
#pragma once

#include <cmath>
#include <span>

#include "stretto/base/types.hpp"

namespace stretto {

/// The step of an even grid from the lowest channel to the highest. Formats that support only even
/// grids store it as the channel width, so that both ends of the band are correct.
inline double mean_spacing_mhz(std::span<const double> freq_mhz, double channel_width_mhz) {
  constexpr double kRounding = 1e-9;
  const auto steps = static_cast<double>(freq_mhz.size() - 1);
  const double span_mhz = freq_mhz.back() - freq_mhz.front();
  return std::abs(span_mhz - steps * channel_width_mhz) <= kRounding * span_mhz ? channel_width_mhz
                                                                                : span_mhz / steps;
}

/// Whether every channel lies within a tenth of a step of that grid.
inline bool is_evenly_spaced(std::span<const double> freq_mhz) {
  const double step_mhz = mean_spacing_mhz(freq_mhz, 0.0);
  for (Index channel = 0; channel < std::ssize(freq_mhz); ++channel) {
    const double even_mhz = freq_mhz.front() + static_cast<double>(channel) * step_mhz;
    if (std::abs(freq_mhz[channel] - even_mhz) > 0.1 * step_mhz) {
      return false;
    }
  }
  return true;
}

}  // namespace stretto
