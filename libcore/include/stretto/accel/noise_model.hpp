// Predicts how many candidates a search in the Fourier domain finds in Gaussian noise.
// docs/science.md describes the model, and compares it with searches of noise.
#pragma once

#include <vector>

#include "stretto/accel/accel_plan.hpp"
#include "stretto/search/false_alarms.hpp"
#include "stretto/search/related_trials.hpp"

namespace stretto {

/// The properties of the search of one series that its number of false alarms depends on.
struct SearchExtent {
  Range half_bins;  ///< Searched, at the highest harmonic.
  double duration_s = 0.0;
  int zmax = 0;
  int wmax = 0;
  Range resample_trials;       ///< As in AccelPlan: empty for a search in z.
  Index samples = 0;           ///< The length of the series that is resampled.
  std::vector<double> trials;  ///< [harmonic level]: the trials that sigma is corrected for.
  double least_sigma = 2.0;    ///< The threshold of the search.
  Normalisation normalisation = Normalisation::median;
  Index median_bins = 1024;  ///< The length of a normalisation window.
  double local_power_factor = 0.05;
  bool whitened = false;  ///< search() whitens a time series, but not a spectrum.
};

SearchExtent search_extent(const AccelPlan& plan, bool whitened);

/// Predicts the false alarms of one series, over all its harmonic levels, or of many DMs after
/// duplicates are merged. With `sifting`, a peak counts only if it passes the tests of period and
/// power and has min_hits hits, and it counts at the best sigma of those hits. The low-DM test is
/// assumed to reject nothing. A call takes a few milliseconds.
FalseAlarms count_false_alarms(const SearchExtent& extent, const RelatedTrials& dms = {},
                               const SiftCuts* sifting = nullptr);

}  // namespace stretto
