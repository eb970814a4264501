#pragma once

#include "reference/base/types.hpp"

namespace reference {

/// rednoise's windows, which reach `end_width` at the bin `end_bin`.
std::vector<Interval> red_noise_windows(Index bins, Index start_width, Index end_width,
                                        double end_bin);

/// A birdie, in Fourier bins.
struct Band {
  double centre = 0.0;
  double width = 0.0;
};

/// The bins before `first_bin` count as absent.
Spectrum zap(const Spectrum& spectrum, const std::vector<Band>& bands, Index first_bin = 0);

}  // namespace reference
