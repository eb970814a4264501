// Which DMs to try, and at what time resolution. Dispersion within a channel smears a pulse more
// as the DM grows, so the samples and the steps can grow with it at little cost in sensitivity.
#pragma once

#include <vector>

#include "stretto/raw/raw_source.hpp"

namespace stretto {

inline constexpr double kMaxPlannedDm = 1e6;

/// All that a DM plan needs to know of the data.
struct Sampling {
  double centre_mhz = 1400.0;
  double bandwidth_mhz = 300.0;  ///< From edge to edge, with any gaps.
  int channels = 1024;
  double sample_time_s = 64e-6;
  double filled_fraction = 1.0;  ///< The share of the bandwidth that the channels cover.

  double channel_width_mhz() const { return filled_fraction * bandwidth_mhz / channels; }

  friend bool operator==(const Sampling&, const Sampling&) = default;
};

Sampling sampling_of(const RawShape& raw);

/// Whether a plan made for one suits the other: each figure agrees within 1%, which allows for
/// numbers that were rounded as they were typed.
bool is_alike(const Sampling& a, const Sampling& b);

/// The defaults are those of PRESTO's DDplan.py. DMs are in cm^-3 pc.
struct DmPlanSettings {
  Sampling sampling;
  double low_dm = 0.0;
  double high_dm = 1000.0;
  double coherent_dm = 0.0;    ///< What was removed within each channel.
  double resolution_s = 0.0;   ///< Smearing up to this is acceptable at any DM.
  Index block_spectra = 1024;  ///< Every downsampling divides it.
  int subbands = 0;            ///< 0 for dedispersion in one stage.
  int processors = 1;          ///< A row's calls, or without sub-bands its DMs, are a multiple.
};

/// `count` DMs from `low_dm` on, each as a person would write it: 0.3, and not 3 * 0.1.
std::vector<double> evenly_spaced_dms(double low_dm, double dm_step, Index count);

/// Evenly spaced trials that share a downsampling.
struct DmRange {
  double low_dm = 0.0;
  double dm_step = 0.0;
  Index trials = 0;
  int downsample = 1;

  /// One step past the last trial, where the next row starts.
  double end_dm() const { return low_dm + static_cast<double>(trials) * dm_step; }
  /// Rounded to nine decimals, so that 3 * 0.1 is the 0.3 that is meant.
  double dm(Index trial) const;
  std::vector<double> dms() const;
};

struct PlannedRow : DmRange {
  /// With sub-bands: the trials that share one set of them, which divides `trials`, and the DM step
  /// between sets for which the row was planned. Both are 0 without.
  Index trials_per_call = 0;
  double subband_dm_step = 0.0;
  double work_fraction = 0.0;  ///< The row's share of the plan's output samples.
};

/// The widths by which a pulse is smeared, at worst.
struct Smearing {
  double sampling_s = 0.0;     ///< The raw sample time.
  double downsampled_s = 0.0;  ///< The output's sample time.
  double step_s = 0.0;         ///< Across the band, for a DM midway between two trials.
  double subband_s = 0.0;      ///< Across a sub-band, for a DM midway between two sets.
  double channel_s = 0.0;      ///< Across a channel.

  /// Their sum in quadrature.
  double total_s() const;
};

/// What limits the resolution of any plan, and so decides the first row.
struct ResolutionLimits {
  Smearing finest;                  ///< DmPlan::least_smearing() at the start of the range.
  double least_channel_s = 0.0;     ///< The least smearing across a channel in the range of DMs.
  double best_s = 0.0;              ///< The most of the above's terms and the resolution asked for.
  bool is_set_by_channels = false;  ///< The first downsampling follows from least_channel_s.
  bool is_oversampled = false;      ///< The raw samples are shorter than they need be.
  int downsample = 1;               ///< The first that is worth using.
  double ideal_dm_step = 0.0;       ///< It smears by one sample of that downsampling.
};

struct DmPlan {
  DmPlanSettings settings;
  ResolutionLimits limits;
  /// At least one. They adjoin, from low_dm to at least high_dm, with rising downsampling.
  std::vector<PlannedRow> rows;

  Smearing smearing(const PlannedRow& row, double dm) const;
  /// The same with no downsampling and the finest step: what no plan can improve on.
  Smearing least_smearing(double dm) const;
};

/// The downsamplings that a plan may use, ascending from 1: divisors of the block, below 260, that
/// are at least 1.5 times apart.
std::vector<int> downsampling_factors(Index block_spectra);

/// The method of PRESTO's DDplan.py. Throws UsageError for impossible settings.
DmPlan plan_dms(const DmPlanSettings& settings);

}  // namespace stretto
