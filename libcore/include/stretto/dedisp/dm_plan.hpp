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

/// Whether a plan made for one sampling suits the other. Each figure must agree within 1%, which
/// allows for rounded numbers typed by a user.
bool is_alike(const Sampling& a, const Sampling& b);

/// The defaults are those of PRESTO's DDplan.py. DMs are in cm^-3 pc.
struct DmPlanSettings {
  Sampling sampling;
  double low_dm = 0.0;
  double high_dm = 1000.0;
  double coherent_dm = 0.0;    ///< The DM that was removed coherently within each channel.
  double resolution_s = 0.0;   ///< Smearing up to this is acceptable at any DM.
  Index block_spectra = 1024;  ///< Every downsampling divides it.
  int subbands = 0;            ///< 0 for dedispersion without sub-bands.
  int processors = 1;          ///< It divides a range's calls, or its DMs without sub-bands.
};

/// Returns `count` DMs from `low_dm` on, rounded to 14 digits so that 3 * 0.1 gives 0.3.
std::vector<double> evenly_spaced_dms(double low_dm, double dm_step, Index count);

/// Evenly spaced trials that share a downsampling.
struct DmRange {
  double low_dm = 0.0;
  double dm_step = 0.0;
  Index trials = 0;
  int downsample = 1;

  /// One step past the last trial, where the next range starts.
  double end_dm() const { return low_dm + static_cast<double>(trials) * dm_step; }
  /// A trial's DM, rounded to nine decimals so that 3 * 0.1 gives 0.3.
  double dm(Index trial) const;
  std::vector<double> dms() const;
};

struct PlannedRange : DmRange {
  /// A call is the trials that share one set of sub-bands; their number divides `trials`.
  /// subband_dm_step is the planned DM step between sets. Both are 0 without sub-bands.
  Index trials_per_call = 0;
  double subband_dm_step = 0.0;
  double work_fraction = 0.0;  ///< The range's share of the plan's output samples.
};

/// The worst-case smearing of a pulse, by its cause.
struct Smearing {
  double sampling_s = 0.0;     ///< The raw sample time.
  double downsampled_s = 0.0;  ///< The output's sample time.
  double step_s = 0.0;         ///< Across the band, for a DM midway between two trials.
  double subband_s = 0.0;      ///< Across a sub-band, for a DM midway between two sets.
  double channel_s = 0.0;      ///< Across a channel.

  /// Their sum in quadrature.
  double total_s() const;
};

/// What limits the resolution of any plan, and so decides the first range.
struct ResolutionLimits {
  Smearing finest;                  ///< DmPlan::least_smearing() at the start of the range.
  double least_channel_s = 0.0;     ///< The least smearing across a channel in the range of DMs.
  double best_s = 0.0;              ///< The largest of those terms and the resolution asked for.
  bool is_set_by_channels = false;  ///< The first downsampling follows from least_channel_s.
  bool is_oversampled = false;      ///< The raw samples are shorter than they need be.
  int downsample = 1;               ///< The first downsampling that is worth using.
  double ideal_dm_step = 0.0;       ///< The step that smears by one downsampled sample.
};

struct DmPlan {
  DmPlanSettings settings;
  ResolutionLimits limits;
  /// One or more, running without gaps from low_dm to at least high_dm, with rising downsampling.
  std::vector<PlannedRange> ranges;

  Smearing smearing(const PlannedRange& range, double dm) const;
  /// The smearing with no downsampling and the finest step, which no plan can improve on.
  Smearing least_smearing(double dm) const;
};

/// The downsamplings that a plan may use, ascending from 1: divisors of the block, below 260, that
/// are at least 1.5 times apart.
std::vector<int> downsampling_factors(Index block_spectra);

/// The method of PRESTO's DDplan.py. Throws UsageError for impossible settings.
DmPlan plan_dms(const DmPlanSettings& settings);

}  // namespace stretto
