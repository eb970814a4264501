// How many candidates a search in the Fourier domain finds in Gaussian noise. docs/science.md has
// the model, and its check against searches of noise.
#pragma once

#include <vector>

#include "stretto/accel/accel_plan.hpp"
#include "stretto/search/false_alarms.hpp"

namespace stretto {

/// All that the count depends on in the search of one series.
struct SearchExtent {
  Range half_bins;  ///< Those of the highest harmonic.
  double duration_s = 0.0;
  int zmax = 0;
  int wmax = 0;
  Range resample_trials;       ///< As in AccelPlan: empty for a search in z.
  Index samples = 0;           ///< Of the series that is resampled.
  std::vector<double> trials;  ///< [harmonic level]: the number that sigma allows for.
  double least_sigma = 2.0;    ///< From which the search reports a peak.
  Normalisation normalisation = Normalisation::median;
  Index median_bins = 1024;  ///< The length of a normalisation window.
  double local_power_factor = 0.05;
  bool whitened = false;  ///< As search() whitens a time series, and does not a spectrum.
};

SearchExtent search_extent(const AccelPlan& plan, bool whitened);

/// Evenly spaced searches of the same data, each of which shifts the samples a little further in
/// time. They share their noise at frequencies that are too low to feel one step.
struct RelatedTrials {
  Index count = 1;
  double step_s = 0.0;         ///< The deviation, over all samples, of the shift in one step.
  double sample_time_s = 0.0;  ///< Shifts are rounded to this.
};

/// `sweep_s_per_dm` is the delay across the band for a DM of 1.
RelatedTrials dm_trials(Index count, double dm_step, double sweep_s_per_dm, double sample_time_s);

/// The false alarms of one series, with all its harmonic levels together; or of many DMs, once
/// their duplicates have been merged. With `sifting`, only those count that pass its tests of
/// period and power and have its min_hits, by the best sigma of those hits. The low-DM test is
/// taken to reject none. It takes a few milliseconds.
FalseAlarms count_false_alarms(const SearchExtent& extent, const RelatedTrials& dms = {},
                               const SiftCuts* sifting = nullptr);

}  // namespace stretto
