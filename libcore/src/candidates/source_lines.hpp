// The lines that a periodic source puts in a spectrum, and the candidates that they explain.
#pragma once

#include <vector>

#include "candidates/doppler_track.hpp"

namespace stretto {

/// One harmonic of a candidate, as its search or its fold measured it.
struct SpectralLine {
  double freq_hz = 0.0;  ///< The mean over the candidate's stretch.
  double fdot_hz_s = 0.0;
  double freq_error_hz = 0.0;
  double power = 0.0;  ///< Noise averages 1.
};

/// [k - 1]: from its fold if it has one, and otherwise from its search.
std::vector<SpectralLine> lines_of(const Candidate& candidate);

class SourceLines {
 public:
  explicit SourceLines(const Candidate& source);

  /// [line]: the most power that the source can give to each of another candidate's lines, through
  /// its harmonics, their aliases, and their sidelobes in frequency, drift and DM, its scintles and
  /// its orbit.
  std::vector<double> reach(const Candidate& other, const std::vector<SpectralLine>& lines) const;

  /// Whether a far weaker candidate at its DM keeps some of its pulses in step. The pulses' varying
  /// heights then make a profile, though the candidate's harmonics hold none of the source's lines.
  bool keeps_step_with(const Candidate& other) const;

  /// A search may have found a multiple of the true frequency. If a fraction of the source's
  /// frequency accounts for a candidate that belongs to it, this takes that as the fundamental.
  void learn_from(const Candidate& member, const std::vector<SpectralLine>& lines);

 private:
  struct View;

  bool is_at_its_dm(const Candidate& other) const;
  double harmonic_power(double harmonic) const;
  double reach(const View& view, const SpectralLine& line) const;
  double reach_of_scintles(const View& view, const SpectralLine& line) const;
  double reach_of_fraction(const View& view, const SpectralLine& line, int divisor) const;
  int best_divisor(const View& view, const std::vector<SpectralLine>& lines) const;

  const Candidate* source_;
  DopplerTrack track_;
  double low_dm_;  // Its DM lies between these two, as far as is known.
  double high_dm_;
  SpectralLine fundamental_;
  std::vector<double> powers_;  // [k - 1]
  double highest_power_ = 0.0;
  bool is_settled_;  // A fold has found the true period.
  int divisor_ = 1;  // The lines are known to be this many times closer than `fundamental_`.
};

/// The power that `lines` have beyond noise, where `reach` accounts for them.
double explained_power(const std::vector<SpectralLine>& lines, const std::vector<double>& reach);

/// The share of a candidate's power that a source must account for.
double least_share_of(const Candidate& candidate);

/// Whether `reach` accounts for that share of the lines, and leaves too little to be a signal of
/// its own.
bool is_explained(const std::vector<SpectralLine>& lines, const std::vector<double>& reach,
                  double least_share);

}  // namespace stretto
