// The plan of the search for slow pulsars: a fast folding algorithm in a fixed number of phase
// bins.
//
// A band of periods cuts the series into segments of one or two turns, and folds each at coarse
// frequencies. Each merge then adds up to eight neighbouring segments, with the shifts for as many
// finer frequencies, until one segment is left. Every step holds equally many profiles.
//
// A profile is kept as its running sum, less the ramp of its mean. That is periodic, so it can be
// shifted and added like the profile, and any boxcar is the difference of two of its bins.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "stretto/search/pulse_trials.hpp"
#include "stretto/series/series_source.hpp"

namespace stretto {

inline constexpr int kMinFfaBins = 32;
inline constexpr int kMaxFfaBins = 1024;
inline constexpr int kMaxFfaRadix = 8;
inline constexpr int kMaxFfaDriftStep = 2;
/// A search keeps only the best boxcar of each run of this many trial frequencies.
inline constexpr int kFfaCellTrials = 64;
inline constexpr int kMaxBoxcars = 16;

/// The widths of the boxcars, in bins, are 1, 2, 3, 4, 6, 9 and so on.
constexpr int next_boxcar(int width) {
  return width < 2 ? 2 : width * 3 / 2;
}
constexpr int widest_boxcar(int bins) {
  return bins * 3 / 10;
}

struct FfaSettings {
  double min_period_s = 0.1;    ///< Raised to 16 samples.
  double max_period_s = 200.0;  ///< Lowered to an eighth of the series.
  /// A power of two. By default it is 256 below 0.5 s, 512 below 2 s, and then 1024. It is lowered
  /// until a bin holds about a sample.
  std::optional<int> bins = {};
  /// The phase bins by which neighbouring trial frequencies drift apart over the whole series.
  int drift_step = 2;
  double sigma = 2.0;

  /// Throws UsageError.
  void validate() const;
};

/// The arithmetic of one band. It is in integers, so that every backend reads the same samples.
struct FfaGrid {
  static constexpr int kFractionBits = 16;

  int bins = 0;
  int drift_step = 1;
  int segments = 1;  ///< The product of the merges' radices.
  int samples = 0;   ///< Of the running sum that this band reads.

  /// The frequency of trial n, in Fourier bins. Coarse frequency c is the mean of the `segments`
  /// trials from c * segments on.
  constexpr double r_of(Index trial) const {
    return (static_cast<double>(trial) + 0.5) * drift_step / bins;
  }
  constexpr double period_samples(int coarse) const {
    return 2.0 * bins * samples / (static_cast<double>(segments) * drift_step * (2 * coarse + 1));
  }
  /// A segment folds the turns whose middles lie in it. Turn 0 starts at the first sample.
  constexpr Index first_turn(int coarse, int segment) const {
    return (Index{segment} * drift_step * (2 * coarse + 1) + bins - 1) / (2 * Index{bins});
  }
  /// A number of samples in fixed point. Bin j of a turn starts at the sample that holds
  /// fixed(turn * period) + j * fixed(period / bins), or at the last sample if that is past it.
  static constexpr Index fixed(double count) {
    return static_cast<Index>(count * (1 << kFractionBits));
  }
  /// The bins by which a merge delays a segment, for finer frequency `finer` of `radix`.
  constexpr int shift(int radix, int finer, int segment) const {
    constexpr int kOffset = 1 << 24;  // Makes the division round down.
    const int scaled = drift_step * (2 * finer - radix + 1) * (2 * segment + 1) + 2 * radix;
    return (scaled + 4 * radix * kOffset) / (4 * radix) - kOffset;
  }
};

struct FfaBand {
  double low_period_s = 0.0;
  double high_period_s = 0.0;
  FfaGrid grid;
  int decimation = 1;        ///< It reads every so many samples of the plan's running sum.
  Range coarse;              ///< Its coarse frequencies, which reach a little beyond its periods.
  std::vector<int> radices;  ///< Those of its merges, in order.

  Index first_trial() const { return coarse.begin * grid.segments; }
  Index cells() const { return ceil_div(coarse.size() * grid.segments, kFfaCellTrials); }
  /// The floats that one coarse frequency has at any step.
  Index floats_per_coarse() const { return Index{grid.segments} * grid.bins; }
};

struct FfaPlan {
  /// No bin of the spectrum gives the screen more power than this, so that a tone cannot flood it.
  static constexpr float kMaxPower = 50.0F;
  static constexpr Index kLowestBin = 4;  ///< Whitening is too uncertain below it.

  FfaSettings settings;
  Index spectrum_bins = 0;
  double duration_s = 0.0;
  /// The running sum is made from the first half as many bins of the spectrum.
  Index samples = 0;
  std::vector<FfaBand> bands = {};  ///< By rising period. Empty if the series is too short.

  float screen_snr = 0.0F;  ///< A boxcar above it is scored coherently.
  PulseTrials trials = PulseTrials(PulseTrials::Shares::by_kind);
  std::shared_ptr<const FalseAlarms> false_alarms = {};

  /// The number of bands that begin below a period.
  Index bands_below(double period_s) const;
};

/// Throws UsageError for impossible settings, and InputError for a series that is too long.
FfaPlan plan_ffa(const FfaSettings& settings, const SeriesShape& shape);

/// [DM]: the period below which it must be searched, or 0. A pulse of 0.3% of a longer period looks
/// the same at a neighbouring DM, so each octave takes half as many DMs as the one before.
std::vector<double> periods_needed(const FfaSettings& settings, std::span<const double> rising_dms,
                                   double sweep_s_per_dm);

/// Counts the trials over those DMs, at periods within the two limits.
PulseTrials count_ffa_trials(const FfaPlan& plan, std::span<const double> rising_dms,
                             double sweep_s_per_dm, double min_period_s, double max_period_s);

}  // namespace stretto
