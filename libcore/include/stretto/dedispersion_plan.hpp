// The science of a dedispersion: which samples are added for each trial DM.
#pragma once

#include <cmath>
#include <memory>
#include <optional>
#include <vector>

#include "stretto/raw_source.hpp"
#include "stretto/sample_map.hpp"

namespace stretto {

class CleaningPlan;

inline constexpr Index kMaxTrials = 1'000'000;
inline constexpr int kMaxDownsample = 4096;

/// The delay of a cold plasma, with the constant that pulsar timing fixes by convention.
constexpr double dispersion_delay_s(double dm, double freq_mhz) {
  return dm / (0.000241 * freq_mhz * freq_mhz);
}

/// The shortest length, not under `samples`, of those that PRESTO picks for a fast transform.
Index good_length(Index samples);

struct DedispersionSettings {
  std::vector<double> dms;  ///< One for each trial, in cm^-3 pc.
  int downsample = 1;
  Index output_samples = 0;  ///< 0 stands for good_length() of the data.
  int group_channels = 0;    ///< See DelayPatterns. 0 picks the size that needs least work.
  /// It covers the raw data. Without one, the series keep the raw data's times.
  std::optional<BarycentricTrack> barycentre = {};
  /// Made for the same raw data. Without one, they are taken as they are.
  std::shared_ptr<const CleaningPlan> cleaning = {};
};

/// How sums are held. Both integer kinds are exact, so they do not depend on the order of addition.
enum class SumType {
  packed,   ///< A sum over all channels is under 2^23, and one over a group under 2^15.
  integer,  ///< A sum over all channels is under 2^32.
  real,     ///< Floats: the channels of a group are added in ascending order, then the groups.
};

/// With x[c][t] the sum of raw samples t * downsample ... (t + 1) * downsample - 1 of channel c,
///
///     series[trial][t] = (sum over c of x[c][t + delay(trial, c)]) / downsample
///
/// Integer sums are converted to float once and then divided in float. The first data_samples() of
/// the output are the samples of that series which sample_map() names, and later ones hold their
/// mean. With a barycentric track, delays are those of the frequencies at the barycentre.
class DedispersionPlan {
 public:
  /// Throws UsageError for impossible settings, and InputError if they do not suit the data.
  DedispersionPlan(const RawShape& raw, DedispersionSettings settings);

  /// Of the spectra that are dedispersed, which is after any cleaning.
  const RawLayout& layout() const { return layout_; }
  /// Null if there is none.
  const CleaningPlan* cleaning() const { return settings_.cleaning.get(); }
  const std::vector<double>& dms() const { return settings_.dms; }
  Index trials() const { return std::ssize(settings_.dms); }
  int downsample() const { return settings_.downsample; }
  int group_channels() const { return settings_.group_channels; }
  double sample_time_s() const { return sample_time_s_; }
  Index data_samples() const { return data_samples_; }
  Index output_samples() const { return settings_.output_samples; }

  const std::optional<BarycentricTrack>& barycentre() const { return settings_.barycentre; }
  const SampleMap& sample_map() const { return sample_map_; }
  /// With a track: when the first sample of a trial reaches the barycentre, at infinite frequency.
  std::optional<Mjd> barycentric_start(Index trial) const;

  /// In output samples, after the highest channel. Never negative.
  int delay(Index trial, int channel) const {
    return static_cast<int>(std::floor(settings_.dms[trial] * delay_per_dm_[channel] + 0.5));
  }

  /// Of some trials: the one of the highest DM, and their longest delay.
  Index highest_trial(Range trials) const;
  int sweep(Range trials) const { return delay(highest_trial(trials), 0); }

  SumType sum_type() const;
  /// What it would be with groups of another size.
  SumType sum_type(int group_channels) const;
  /// For integer data, the largest x[c][t] once sample_bias() is added to each raw sample.
  Index largest_sample() const;

  /// The stretches of the output that come from recorded spectra, not from gaps or padding.
  const std::vector<Range>& recorded() const { return recorded_; }

 private:
  RawLayout layout_;
  DedispersionSettings settings_;
  double sample_time_s_ = 0.0;
  double top_delay_per_dm_s_ = 0.0;
  SampleMap sample_map_;
  Index data_samples_ = 0;
  std::vector<double> delay_per_dm_;  // [channel]; float would misplace a channel in 1 trial of 9
  std::vector<Range> recorded_;
};

}  // namespace stretto
