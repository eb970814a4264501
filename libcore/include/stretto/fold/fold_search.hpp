// Finds the period, its derivatives and the DM at which a fold's profile is strongest, on PRESTO's
// grid. docs/folding.md gives the method.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "stretto/fold/fold.hpp"
#include "stretto/fold/fold_stages.hpp"

namespace stretto {

/// Steps are in bins of drift over the whole fold. An axis has 2 * reach * bins + 1 trials.
struct FoldGridSettings {
  int period_step = 2;
  int pdot_step = 4;
  int period_reach = 2;  ///< For p-dot too.
  int dm_step = 2;       ///< In the lowest channel's delay behind infinite frequency.
  int dm_reach = 3;

  // An axis that is not searched keeps the value that was folded, and is still measured.
  bool search_period = true;
  bool search_pdot = true;
  bool search_pddot = false;
  bool search_dm = true;
};

struct FoldGrid {
  /// Throws UsageError if it would be too large to search.
  FoldGrid(const FoldGeometry& geometry, const FoldSpec& spec,
           const FoldGridSettings& grid_settings);

  FoldGridSettings settings;
  Spin centre;
  Spin step;
  int reach = 0;            ///< Trials run from -reach to reach.
  std::vector<double> dms;  ///< Ascending; empty with one sub-band.

  int side() const { return 2 * reach + 1; }
  Spin spin_of(const FoldTrial& trial) const {
    return {centre.freq_hz + trial.freq * step.freq_hz,
            centre.fdot_hz_s + trial.fdot * step.fdot_hz_s,
            centre.fddot_hz_s2 + trial.fddot * step.fddot_hz_s2};
  }
};

/// Chi is the chi-squared of the summed profile about its mean, over bins - 1.
struct FoldSearch {
  FoldTrial trial;
  double dm = 0.0;
  std::vector<float> chi_plane;  ///< [fdot][freq], at the best DM.
  std::vector<float> chi_by_dm;  ///< [DM of the grid], at the best trial.
};

FoldSearch search_fold(FoldGridSearch& grid_search, const FoldGeometry& geometry,
                       const FoldCube& fold, const FoldGrid& grid);

/// Calls work(i, grid_search) for i = 0 ... count - 1, on several workers and in any order.
void for_each_grid_search(const Resources& resources, Index count,
                          const std::function<void(Index, FoldGridSearch&)>& work);

/// [subint]: its phase drift per step. As in PRESTO, that is the drift of its first sample.
std::vector<SubintDrift> subint_drifts(const FoldCube& fold, const FoldGridSettings& settings);

/// [subband]: the bins, from 0 to bins - 1, by which its top channel lags the band's.
std::vector<int> subband_shifts(const FoldGeometry& geometry, const FoldSpec& spec, double dm);

}  // namespace stretto
