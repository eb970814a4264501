// What the fold of a periodic signal says about it. docs/sources.md explains each number.
#pragma once

#include <optional>
#include <vector>

#include "stretto/search/scintles.hpp"
#include "stretto/timing/phase_model.hpp"

namespace stretto {

enum class Nature {
  dispersed,
  undecided,    ///< The data cannot tell its DM from 0.
  undispersed,  ///< DM 0 fits clearly better than any DM that pulsars have.
  narrow_band,  ///< It fills less of the band than scintillation explains, and is not dispersed.
  brief,        ///< Most of it lies in one moment, so it has no period.
  absent,       ///< The raw data do not show it, or only by the pulses of another source.
};

/// A Gaussian pulse has 97% of its power in this many harmonics, over its duty cycle.
inline constexpr double kHarmonicsPerDuty = 0.6;

/// Errors are one standard deviation.
struct SourceEvidence {
  Nature nature = Nature::undecided;
  PhaseModel phase = {};  ///< At the true period, over the stretch that was searched.
  double freq_error_hz = 0.0;
  double dm = 0.0;  ///< Never negative.
  double dm_error = 0.0;
  double scattering_s = 0.0;  ///< At the centre of the band; 0 unless the fold clearly shows it.
  double snr = 0.0;           ///< Of a matched filter, against the noise that the fold has.
  double duty_cycle = 0.0;    ///< Of the Gaussian pulse whose harmonics reach as far.

  double log10_odds_dm_zero = 0.0;  ///< Positive values favour interference.
  double band_fraction = 1.0;       ///< How much of the band it effectively fills.
  double time_fraction = 1.0;       ///< How much of the observation, likewise.
  double brightest_moment =
      0.0;  ///< The share of its flux in its two brightest neighbouring subints.

  double scatter = 1.0;  ///< Of its flux from subint to subint, where noise alone gives 1.
  /// If it is absent for being made of another source's pulses: the period of that one.
  std::optional<double> owner_period_s = {};

  /// [k - 1]: its harmonics' powers, where that of white noise averages 1.
  std::vector<double> harmonic_powers = {};
  Scintles scintles = {};

  bool may_be_pulsar() const { return nature == Nature::dispersed || nature == Nature::undecided; }
  double width_s() const { return duty_cycle * phase.period_s(); }
  double period_error_s() const { return freq_error_hz * phase.period_s() * phase.period_s(); }
};

}  // namespace stretto
