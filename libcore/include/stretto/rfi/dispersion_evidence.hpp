// The one test that tells interference from a signal of the sky. Bursts, lines in a spectrum and
// folds all go through it. docs/cleaning.md explains the method.
#pragma once

#include <complex>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "stretto/base/types.hpp"

namespace stretto {

/// No pulsar is known at a lower DM.
inline constexpr double kLowestPulsarDm = 2.0;

/// The fraction of pulsars with a higher DM, roughly.
double share_of_pulsars_above(double dm);

/// The Fourier harmonics of one signal in each subband, before any dedispersion. They are scaled so
/// that the power of noise averages 1.
struct SubbandHarmonics {
  double fundamental_hz = 0.0;
  int harmonics = 0;
  std::vector<double> delay_per_dm_s = {};        ///< [subband]: behind infinite frequency.
  std::vector<std::complex<double>> values = {};  ///< [subband][k - 1]

  int subbands() const { return static_cast<int>(delay_per_dm_s.size()); }
  std::span<const std::complex<double>> of(int subband) const {
    return std::span(values).subspan(Index{subband} * harmonics, harmonics);
  }
  /// Appends a subband, and returns the place for its harmonics.
  std::span<std::complex<double>> add_subband(double delay_s);
  /// [k - 1]: the dedispersed sum of the subbands times their weights. Its noise also has power 1.
  std::vector<std::complex<double>> sum_at(double dm, std::span<const double> weights) const;
  /// That sum, with each harmonic reduced to its share of signal. It is the best guess at the
  /// pulse.
  std::vector<std::complex<double>> template_at(double dm, std::span<const double> weights) const;
  /// [subband]: the S/N with which it shows a template at this DM.
  std::vector<double> overlaps(double dm, std::span<const std::complex<double>> shape) const;
};

/// The logarithm of the likelihood that harmonics [k - 1] hold a pulse, over that of noise alone.
/// The pulse may have any shape: only its mean power in each octave is fitted.
double pulse_likelihood(std::span<const std::complex<double>> harmonics);

using PulseLikelihood = std::function<double(std::span<const std::complex<double>>)>;

/// [k - 1]: the share of each harmonic's power that this fit takes to be signal.
std::vector<double> signal_shares(std::span<const std::complex<double>> harmonics);

/// The weights that best sum measurements of a signal's strength, whose noise has a variance of 1.
/// They are equal unless the strengths differ by more than noise explains.
std::vector<double> matched_weights(std::span<const double> strengths);

/// The fraction of such measurements that the signal effectively fills: 1 if it is even, and 1/2 if
/// it scintillates fully.
double filled_fraction(std::span<const double> strengths);

struct DispersionEvidence {
  /// 0 or the likely DM, unless another is clearly better. That one is good to 3%.
  double best_dm = 0.0;
  /// The logarithm of the likelihood at DM 0, over its mean at the DMs that pulsars have.
  double log_odds_dm_zero = 0.0;
  bool fits_dm_zero = false;   ///< DM 0 accounts for most of the power in the subbands.
  double band_fraction = 1.0;  ///< See filled_fraction().

  /// Whether the odds are over 100 to 1 that the signal is undispersed, or narrower than
  /// scintillation would make it.
  bool is_interference() const;
  /// Whether the odds are over 1000 to 1 that it is dispersed. Both are false if the data cannot
  /// tell.
  bool is_dispersed() const;
};

/// `likely_dm` is tried besides a coarse grid. If `lowest_dm` is not positive, pulsars can have DM
/// 0, and nothing counts as interference.
DispersionEvidence weigh_dispersion(const SubbandHarmonics& signal,
                                    std::optional<double> likely_dm = {},
                                    double lowest_dm = kLowestPulsarDm,
                                    const PulseLikelihood& likelihood = pulse_likelihood);

}  // namespace stretto
