// What a search's sigma is worth: how many candidates Gaussian noise alone would give at that sigma
// or more. docs/science.md has the model, and its check against searches of noise.
#pragma once

#include <array>
#include <vector>

#include "stretto/accel/accel_plan.hpp"

namespace stretto {

/// The tests of sifting that decide how much of the noise reaches a list.
struct SiftCuts {
  double min_sigma = 4.0;
  double min_coherent_power = 100.0;  ///< With this much, one harmonic need not reach min_sigma.
  double min_harmonic_power = 8.0;    ///< Of the strongest harmonic.
  double min_period_s = 0.0005;
  double max_period_s = 15.0;
  double r_tolerance = 1.1;  ///< Frequencies less than this many bins apart are the same.
  int min_hits = 2;          ///< Trial DMs with a detection; or all of them, if there are fewer.
};

/// All that the count depends on in the search of one series.
struct SearchExtent {
  Range half_bins;  ///< Those of the highest harmonic.
  double duration_s = 0.0;
  int zmax = 0;
  int wmax = 0;
  Range resample_trials;       ///< As in AccelPlan: empty for a search in z.
  Index samples = 0;           ///< Of the series that is resampled.
  std::vector<double> trials;  ///< [stage]: the number that sigma allows for.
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

/// A table, which takes a few milliseconds to make and well under a microsecond to read.
class FalseAlarms {
 public:
  /// Of no search at all: something to add to.
  FalseAlarms();

  /// Of one series, with all its stages together; or of many DMs, once their duplicates have been
  /// merged. With `sifting`, only those count that pass its tests of period and power and have its
  /// min_hits, by the best sigma of those hits. The low-DM test is taken to reject none.
  explicit FalseAlarms(const SearchExtent& extent, const RelatedTrials& dms = {},
                       const SiftCuts* sifting = nullptr);

  /// Adds a search of other noise, such as another range of DMs.
  FalseAlarms& operator+=(const FalseAlarms& other);

  /// The number of noise candidates with this Candidate::sigma or more. So that a bright pulsar's
  /// does not read as 0, it is never under the least normal double; the logarithm has no floor.
  double expected(double sigma) const;
  double log10_expected(double sigma) const;

 private:
  static constexpr int kNodes = 56;

  std::array<double, kNodes> log_counts_;
};

}  // namespace stretto
