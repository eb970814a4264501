// Finds brief rises and dips in subbands that are not dedispersed, and weighs their dispersion.
#pragma once

#include <span>
#include <vector>

#include "stretto/rfi/dispersion_evidence.hpp"
#include "stretto/rfi/subband_series.hpp"

namespace stretto {

/// It may be interference, or part of a dispersed pulse.
struct Burst {
  Range samples;
  Range subbands;
  double snr = 0.0;  ///< That of the best boxcar within it.
};

/// Finds the bursts that exceed `min_snr` in a boxcar of up to half a second, over any power of two
/// of subbands. They do not overlap in time. At most `max_bursts` are returned, strongest first.
std::vector<Burst> find_bursts(const SubbandSeries& series, double min_snr, Index max_bursts,
                               int threads);

/// The level of a subband just before and after a burst.
double baseline_beside(const SubbandSeries& series, const Burst& burst, int subband);

/// The samples that weigh_burst() needs. It makes do with those that the series has.
Range surroundings_of(const Burst& burst);

DispersionEvidence weigh_burst(const SubbandSeries& series, const Burst& burst);

/// The deviation of the white noise in some samples. Slow drifts and rare outliers do not raise it.
double white_noise_of(std::span<const float> samples);

}  // namespace stretto
