#pragma once

#include <vector>

#include "fold/pulse_shape.hpp"
#include "stretto/fold/fold_summary.hpp"
#include "stretto/rfi/dispersion_evidence.hpp"

namespace stretto {

struct Alignment {
  DmEstimate estimate;
  std::vector<double> weights = {};  ///< [subband]: those that give the best sum.
  PulseShape shape = {};
};

/// How far a change of DM may sweep the pulse.
enum class DmReach { pulse, half_a_turn };

/// Finds the DM near `start_dm` that best aligns the subbands as they are.
Alignment align_subbands(const SubbandHarmonics& signal, double start_dm,
                         const PulseShape& shape = {}, DmReach reach = DmReach::half_a_turn);

struct ScatteredDm {
  DmEstimate estimate;
  double scattering_s = 0.0;  ///< At the centre of the band; 0 unless it is clearly there.
};

/// Corrects that DM for the scattering that the data leave possible.
ScatteredDm allow_for_scattering(const SubbandHarmonics& signal, const Alignment& alignment,
                                 const FoldGeometry& geometry);

}  // namespace stretto
