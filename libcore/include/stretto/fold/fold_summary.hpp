// The profiles and statistics of a fold at the best point of its search.
#pragma once

#include <vector>

#include "stretto/fold/fold_search.hpp"

namespace stretto {

struct DmEstimate {
  double dm = 0.0;     ///< Noise can make it negative.
  double error = 0.0;  ///< One standard deviation; infinite if the fold cannot tell.
};

/// One standard deviation of r, z and w: see FourierCandidate.
struct BinErrors {
  double r = 0.0;
  double z = 0.0;
  double w = 0.0;
};

/// The reduced chi-squareds here are FoldSearch's chi divided by `independence`.
struct FoldSummary {
  // The profiles are shifted to the best point, and their means are subtracted.
  std::vector<double> profile;     ///< [bin]
  std::vector<double> by_subint;   ///< [subint][bin]
  std::vector<double> by_subband;  ///< [subband][bin]

  // The moments of one sample summed over sub-bands, and of one bin of the whole profile.
  double data_mean = 0.0;
  double data_variance = 0.0;
  double bin_mean = 0.0;
  double bin_variance = 0.0;

  double independence = 1.0;  ///< The fraction of the bins' degrees of freedom that is independent.
  double reduced_chi = 0.0;
  double reduced_chi_at_dm_zero = 0.0;     ///< At the best spin.
  std::vector<double> reduced_chi_so_far;  ///< [subint]: of all subints up to and including it.
  double log_chance = 0.0;                 ///< Log probability that noise gives this in one trial.
  double sigma = 0.0;

  BinErrors bin_errors;
  DmEstimate refined_dm;
};

FoldSummary summarise_fold(const FoldGeometry& geometry, const FoldCube& fold, const FoldGrid& grid,
                           const FoldSearch& search);

/// The errors of a period and its derivatives, measured over `duration_s`.
SpinPeriod period_errors(const Spin& spin, const FoldSummary& summary, double duration_s);

/// Scales the variances so that the profiles, shifted at random, would give a reduced chi-squared
/// of 1. It makes up for noise that is not white.
void calibrate_variances(FoldCube& fold, double sample_time_s);

/// Finds the DM near `start_dm` at which the harmonics of the sub-bands are best in phase.
/// `profiles` is [subband][bin], not dedispersed between sub-bands, and `variances` [subband] is
/// the variance of a bin. Delays are converted to turns at the mean frequency of spec.spin.
DmEstimate refine_dm(const FoldGeometry& geometry, const FoldSpec& spec,
                     std::span<const double> profiles, std::span<const double> variances,
                     double start_dm);

}  // namespace stretto
