// The significance of a coherent score. In noise the score is a smooth Gaussian field, so the
// number of its peaks above S is a Gaussian tail times a number of trials that changes slowly with
// S.
#pragma once

#include <array>
#include <functional>
#include <span>

#include "stretto/search/false_alarms.hpp"

namespace stretto {

/// The variances over an observation, in turns squared, of the phase that a unit of each adds.
inline constexpr double kVarianceOfR = 1.0 / 12.0;
inline constexpr double kVarianceOfZ = 1.0 / 720.0;
inline constexpr double kVarianceOfW = 1.0 / 100800.0;

/// A peak that noise might make.
struct NoisePeak {
  double snr;
  double r;
  double duty_cycle;
  double rms_harmonic;             ///< Weighted by power.
  std::span<const double> shares;  ///< [k - 1]: the share of its power in harmonics 1 to k.

  double depth() const { return 0.5 * snr * snr; }
  /// The independent trials in a length of an axis, by Rice's formula.
  double trials_in(double length, double variance_of_unit) const;
};

class PulseTrials {
 public:
  /// For one phase, frequency and width: the independent trials on a search's other axes, times the
  /// probability that its screen lets such a peak through.
  using Coverage = std::function<double(const NoisePeak&)>;

  /// How a search shares out its false alarms.
  enum class Shares {
    by_trial,  ///< One S/N is needed everywhere.
    /// Short periods and narrow pulses have nearly all the trials, but not nearly all the pulsars.
    /// So the others need less S/N.
    by_kind,
  };

  explicit PulseTrials(Shares shares = Shares::by_trial) : shares_(shares) {}

  /// The S/N by which a pulse is ranked. It is the same S/N unless the shares are by kind.
  double ranked_snr(double snr, double r, double duty_cycle) const;

  /// Adds a search of the frequencies between two bins, in a spectrum that ends at `end_r`.
  void add(double low_r, double high_r, double end_r, const Coverage& coverage);

  // These are for one series, and ranked_snr(). At sigma 2, noise gives 1.5 candidates, much as
  // with PRESTO's.
  double sigma_of(double snr) const;
  double snr_of(double sigma) const;

  /// The false alarms of these trials, against the sigma of one series.
  FalseAlarms false_alarms(const PulseTrials& one_series) const;

 private:
  static constexpr int kNodes = 17;  // From an S/N of 4 to 12.
  static constexpr double snr_of_node(int node) { return 4.0 + 0.5 * node; }

  double trials(double snr) const;
  double credit(double r, double duty_cycle) const;

  Shares shares_;
  std::array<double, kNodes> trials_{};
};

}  // namespace stretto
