// The plan of a search for single pulses: blocks, boxcars and the threshold.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "stretto/base/types.hpp"

namespace stretto {

/// PRESTO's boxcar widths, in samples.
inline constexpr std::array kPulseWidths = {1,  2,  3,  4,   6,   9,   14, 20,
                                            30, 45, 70, 100, 150, 220, 300};
inline constexpr int kDefaultWidestPulse = 30;
inline constexpr int kDefaultPulseBlock = 1000;
inline constexpr int kLongestPulseBlock = 32000;

/// A wide search is a ladder. Each rung searches the means of this many samples of the one before.
inline constexpr int kRungSamples = 10;
/// The narrower boxcars of a later rung would repeat the rung before it.
inline constexpr int kNarrowestOnRung = 4;
/// The widths grow by less than 1.6 times, so the widest within this limit is over a second.
inline constexpr double kDefaultWidePulse_s = 1.6;

/// Whether a much narrower boxcar is too strong to be part of a wide one that it overlaps.
bool stands_out(double snr, double width, double wide_snr, double wide_width);

struct PulseSettings {
  double threshold = 5.0;  ///< An event's S/N exceeds it.
  double max_width_s =
      0.0;  ///< 0 stands for kDefaultWidestPulse samples, or if `wide` for kDefaultWidePulse_s.
  int block_samples = kDefaultPulseBlock;
  bool subtract_median = false;  ///< Subtract each block's median instead of a line.
  bool skip_bad_blocks = true;
  Index max_events = 100'000;  ///< The limit for one series. The strongest are kept.
  /// Climb the ladder, skip no block, and list no two events that overlap.
  bool wide = false;

  /// Throws UsageError.
  void validate() const;
};

/// Samples that share a baseline and a noise level.
struct PulseBlock {
  static constexpr int kParts = 16;

  Range samples;
  /// The samples in which they are measured. If a gap or the end cuts a block short, its window
  /// extends into the neighbouring block, as far as the recorded stretch allows.
  Range window;

  /// How many of the window's lowest values, and of its highest, the noise level leaves out.
  constexpr Index trimmed() const { return window.size() / 40; }
  /// A sample's time from the middle of the window, in samples.
  constexpr float time_of(Index sample) const {
    return 0.5F * static_cast<float>(static_cast<int>(2 * sample + 1 - window.begin - window.end));
  }
  /// One of kParts nearly equal parts of the window.
  constexpr Range part(int number) const {
    return {window.begin + window.size() * number / kParts,
            window.begin + window.size() * (number + 1) / kParts};
  }
};

struct PulsePlan {
  PulseSettings settings;
  Index samples = 0;
  double sample_time_s = 0.0;
  std::vector<Range> recorded;
  /// Ascending. The blocks tile `recorded`, and are cut at multiples of settings.block_samples.
  std::vector<PulseBlock> blocks;
  int widths = 0;  ///< How many of kPulseWidths are tried.
  int run = 1;     ///< How many samples of the original series make one of these.
  std::shared_ptr<const PulsePlan> next_rung = {};

  int narrowest() const { return run == 1 ? 1 : kNarrowestOnRung; }
  int widest() const { return kPulseWidths.at(widths - 1); }
  /// The first block that ends after `sample`; the number of blocks if there is none.
  Index block_from(Index sample) const;
};

/// Whether a rung must search a trial DM. A step that sweeps the band by under one of the rung's
/// samples changes nothing there, so it takes only the DMs that reach a further whole sample.
bool needs_dm(const PulsePlan& rung, std::span<const double> rising_dms, Index trial,
              double sweep_s_per_dm);

/// `recorded` is as SeriesSource gives it.
PulsePlan plan_pulse_search(const PulseSettings& settings, Index samples, double sample_time_s,
                            std::vector<Range> recorded);

}  // namespace stretto
