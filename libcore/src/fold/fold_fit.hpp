// Fits one fold for its spin and its DM, and weighs what it shows.
#pragma once

#include "fold/fold_dm.hpp"
#include "fold/fold_harmonics.hpp"
#include "stretto/search/source_evidence.hpp"

namespace stretto {

struct FoldFit {
  SpinOffset offset;
  double r_error = 0.0;
  Alignment alignment;
  SubintHarmonics subints;       ///< At the best spin and DM.
  double sigma = 0.0;            ///< For a single trial, against the noise that the fold has.
  double sigma_as_folded = 0.0;  ///< The same, before the DM is fitted.
  /// The part of the DM's error that a fold at the right DM would not have.
  double dm_error_of_folding = 0.0;
  double mean_harmonic = 1.0;  ///< The root mean square of k, weighted by power.
  /// Its phase and its frequency's error are not set, and its nature is never `absent`.
  SourceEvidence evidence = {};
};

/// What is known of the spin that was folded.
struct FoldedSpin {
  double z = 0.0;         ///< It is taken out if the data do not need it.
  bool is_rough = false;  ///< It is only as good as the grid of a sum of powers.
};

/// `lowest_dm` is as for weigh_dispersion().
FoldFit fit_fold(const FoldGeometry& geometry, const FoldCube& fold, const FoldedSpin& spin,
                 double lowest_dm);

}  // namespace stretto
