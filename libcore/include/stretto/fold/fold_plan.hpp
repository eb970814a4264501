// The plan of a fold: which samples are added, and into which bins.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "stretto/raw/raw_source.hpp"
#include "stretto/timing/spin.hpp"

namespace stretto {

inline constexpr int kMaxFoldBins = 4096;
inline constexpr int kMaxFoldSubints = 4096;

/// How the data are cut up in time and frequency, for all the folds of one reading.
struct FoldGeometry {
  /// `folded` are the spectra to fold. `velocity` is a BarycentricTrack's, or 0.
  FoldGeometry(const RawShape& raw, Range folded, int subint_count, int channels_per_subband,
               double velocity);

  Range spectra;
  double sample_time_s;
  int subints;
  int subbands;
  /// Sub-bands are counted off from the top of the band, so the lowest may have fewer channels.
  int subband_channels;
  std::vector<double> freq_mhz;  ///< [channel]: centres as observed, ascending.
  double channel_width_mhz;
  /// [channel]: the delay behind the top channel, at barycentric frequencies.
  std::vector<double> delay_per_dm_s;
  double top_delay_per_dm_s;  ///< The top channel's delay behind infinite frequency.

  int channels() const { return static_cast<int>(delay_per_dm_s.size()); }
  double duration_s() const { return static_cast<double>(spectra.size()) * sample_time_s; }
  Range channels_of(int subband) const;
  /// The subints differ in length by a sample at most, and leave none out.
  Range spectra_of(int subint) const;

  static constexpr Index kLongestStep = 4096;
  /// A subint is folded this many samples at a time. It belongs to the plan, since it sets the
  /// order of the additions.
  Index step_samples() const;

  /// [channel]: the delay behind the top channel of its sub-band, in whole samples.
  std::vector<int> delays(double dm) const;
};

/// The parameters of one fold. Time 0 is the leading edge of the first folded sample.
struct FoldSpec {
  Spin spin;
  double phase_turns = 0.0;
  double dm = 0.0;
  int bins = 0;
  int merged_subints = 1;  ///< The geometry's subints in one of this fold's. It divides them.
  /// If set, what an orbit or an ephemeris adds to the phase of `spin` at each time.
  std::function<double(double)> extra_turns = {};

  double turns(double time_s) const {
    return spin.turns(time_s) + (extra_turns ? extra_turns(time_s) : 0.0);
  }
  /// Throws InputError if the data cannot be folded with these parameters.
  void validate(const FoldGeometry& geometry) const;
};

/// Where a fold passes from bin to bin during one step. Edge 0 is the start of the step, and edge
/// `segments` its end. Segment k lies between edges k and k + 1, in bin (first_bin + k) mod bins.
struct BinEdges {
  int first_bin = 0;
  int segments = 1;
  double start = 0.0;  ///< How far into its bin the step starts, in bins.
  double linear = 0.0;
  double quadratic = 0.0;
  double samples = 0.0;

  /// The time of an edge, in samples from the start of the step.
  constexpr double time(int edge) const {
    const double bins = edge - start;
    const double found = bins * (linear + bins * quadratic);
    return edge >= segments || found > samples ? samples : edge == 0 || found < 0.0 ? 0.0 : found;
  }
};

/// The folds that share one reading of the data.
struct FoldBatch {
  /// `spectrum_layout` is that of the data once they are cleaned. The specs must be valid.
  FoldBatch(const RawLayout& spectrum_layout, const FoldGeometry& shared_geometry,
            std::vector<FoldSpec> fold_specs);

  RawLayout layout;
  const FoldGeometry& geometry;
  std::vector<FoldSpec> specs;
  std::vector<int> delays;  ///< [fold][channel]
  int sweep = 0;            ///< The longest of the delays.

  /// [fold]: where its block starts in a FoldAccumulator's sums. A last element holds the total
  /// size. A block is [subbands + 1][bins + 1]. A row has a sub-band's sum in each bin, then the
  /// sum of the squares of its samples. The last row is the fold of samples that are all 1.
  std::vector<Index> first_sums;

  int folds() const { return static_cast<int>(specs.size()); }
  /// [fold]: the bin edges of one step, which has at most step_samples() spectra.
  std::vector<BinEdges> edges(Range spectra) const;
};

}  // namespace stretto
