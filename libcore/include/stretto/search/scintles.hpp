// How a pulsar's strength varies over time and band, and the sidebands that this gives its lines.
#pragma once

#include <vector>

namespace stretto {

struct Scintles {
  /// [n - 1]: the most power that they can put n Fourier bins from a harmonic, at any DM, over that
  /// harmonic's own. It ends where the fold shows none.
  std::vector<double> sidebands = {};
  std::vector<std::vector<double>> strengths = {};  ///< [subint][subband]: the pulse's S/N.
  std::vector<double> delay_per_dm_s = {};          ///< [subband]

  /// How a trial differs from one of the pulsar's harmonics: the trial's value less the pulsar's.
  struct Offset {
    double bins;
    double drift_bins;
    double dm;
  };

  /// The share of the power of the harmonic at `freq_hz` that such a trial receives.
  double response(double freq_hz, const Offset& offset) const;
};

}  // namespace stretto
