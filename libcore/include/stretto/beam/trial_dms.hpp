// Chooses the trial DMs of a beam.
#pragma once

#include <optional>
#include <vector>

#include "stretto/base/error.hpp"
#include "stretto/dedisp/dedispersion_plan.hpp"

namespace stretto {

/// psrsearch's options of the same meaning are given in brackets, since errors name them.
struct TrialDmSettings {
  static constexpr double kDefaultHighDm = 1000.0;

  double low_dm = 0.0;  ///< (-lodm)
  /// (-hidm) By default the lesser of kDefaultHighDm and the DM whose sweep takes half the data.
  std::optional<double> high_dm = {};
  /// (-cohdm) The DM that the instrument removed within each channel, if the header does not say.
  std::optional<double> coherent_dm = {};

  /// (-dmstep) A fixed step. Without one, steps and downsampling follow the smearing, as in ddplan.
  std::optional<double> step = {};
  // Only with a step:
  std::optional<Index> count = {};    ///< (-numdms) In place of high_dm.
  int downsample = 1;                 ///< (-downsamp)
  std::optional<Index> samples = {};  ///< (-numout) Cut or pad each series to this length.
};

/// Returns the DMs, downsampling and length of each range. `header_coherent_dm` comes from the
/// data's header. Every planned downsampling divides `block_spectra`. Throws UsageError.
std::vector<DedispersionSettings> choose_trial_dms(const TrialDmSettings& settings,
                                                   const RawShape& shape, double header_coherent_dm,
                                                   Index block_spectra, const WarningHandler& warn);

}  // namespace stretto
