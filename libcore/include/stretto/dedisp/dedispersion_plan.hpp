// The plan of a dedispersion: which samples are added for each trial DM.
#pragma once

#include <cmath>
#include <memory>
#include <optional>
#include <vector>

#include "stretto/base/dispersion.hpp"
#include "stretto/raw/raw_source.hpp"
#include "stretto/timing/sample_map.hpp"

namespace stretto {

class CleaningPlan;

inline constexpr Index kMaxTrials = 1'000'000;
inline constexpr int kMaxDownsample = 4096;
inline constexpr int kMaxDecimation = 512;

/// The shortest of PRESTO's fast FFT lengths that is at least `samples`.
Index good_length(Index samples);

struct DedispersionSettings {
  std::vector<double> dms;  ///< One for each trial, in cm^-3 pc.
  int downsample = 1;
  Index output_samples = 0;  ///< 0 stands for good_length() of the data.
  int group_channels = 0;    ///< See DelayPatterns. 0 picks the size that needs least work.
  /// It must cover the raw data. Without a track, the series keep the raw data's times.
  std::optional<BarycentricTrack> barycentre = {};
  /// It must be made for the same raw data. If it is null, they are not cleaned.
  std::shared_ptr<const CleaningPlan> cleaning = {};
  /// The series start at this spectrum, and so must the track.
  Index first_spectrum = 0;
  /// If not 0, dedispersion has two steps. The channels of each of this many sub-bands are aligned
  /// at the mean of the DMs, to the nearest spectrum. A trial then shifts whole sub-bands by whole
  /// output samples.
  int subbands = 0;
  /// Stop after the first step. There is one DM, and each sub-band is a trial. Nothing is padded.
  bool keep_subbands = false;
  /// An output sample is the sum of its `downsample` spectra, and not their mean.
  bool sum_spectra = false;
};

/// The type of the sums. Both integer types are exact, so the order of addition does not matter.
enum class SumType {
  packed,   ///< A sum over all channels is under 2^23, and one over a group under 2^15.
  integer,  ///< A sum over all channels is under 2^32.
  real,     ///< Floats: the channels of a group are added in ascending order, then the groups.
};

/// With x[c][t] the sum of raw samples t * downsample ... (t + 1) * downsample - 1 of channel c,
///
///     series[trial][t] = (sum over c of x[c][t + delay(trial, c)]) / downsample
///
/// where raw samples count from first_spectrum(), and c runs over channels_of(trial). Integer sums
/// are converted to float once and then divided in float. That is all that a backend evaluates.
///
/// Shifts that are finer than an output sample must come before the downsampling. Then downsample()
/// is 1, and each run of decimation() samples of the series is replaced by its mean or its sum.
///
/// The first data_samples() of the output are picked from that result by sample_map(), and later
/// ones are padded with their mean. With a barycentric track, the delays are computed from the
/// frequencies at the barycentre.
class DedispersionPlan {
 public:
  /// Throws UsageError for impossible settings, and InputError if they do not suit the data.
  DedispersionPlan(const RawShape& raw, DedispersionSettings settings);

  /// The layout of the spectra that are dedispersed, after any cleaning.
  const RawLayout& layout() const { return layout_; }
  /// Null if the data are not cleaned.
  const CleaningPlan* cleaning() const { return settings_.cleaning.get(); }
  const std::vector<double>& dms() const { return settings_.dms; }
  Index trials() const { return std::ssize(settings_.dms); }
  Index first_spectrum() const { return settings_.first_spectrum; }
  /// The settings' downsampling is one of these two, and the other is 1.
  int downsample() const { return downsample_; }
  int decimation() const { return decimation_; }
  bool sums_spectra() const { return settings_.sum_spectra; }
  int subbands() const { return settings_.subbands; }
  int group_channels() const { return settings_.group_channels; }
  double sample_time_s() const { return sample_time_s_; }
  Index data_samples() const { return data_samples_; }
  Index output_samples() const { return settings_.output_samples; }

  const std::optional<BarycentricTrack>& barycentre() const { return settings_.barycentre; }
  const SampleMap& sample_map() const { return sample_map_; }
  /// With a track: when the first sample of a trial reaches the barycentre, at infinite frequency.
  std::optional<Mjd> barycentric_start(Index trial) const;

  /// How many channels a trial adds, and which: all of them, unless sub-bands are kept.
  int summed_channels() const { return summed_channels_; }
  Range channels_of(Index trial) const {
    const Index first = settings_.keep_subbands ? trial * summed_channels_ : 0;
    return {first, first + summed_channels_};
  }

  /// A channel's delay behind the trial's highest channel, in samples of x. It is never negative,
  /// and never falls as the DM rises. With sub-bands it need not fall with frequency.
  int delay(Index trial, int channel) const {
    const double shift = std::floor(settings_.dms[trial] * delay_per_dm_[channel] + 0.5);
    return static_cast<int>(shift) * decimation_ + delay_in_subband_[channel];
  }

  /// Among `trials`: the trial with the highest DM, and the longest delay.
  Index highest_trial(Range trials) const;
  int sweep(Range trials) const;

  SumType sum_type() const;
  /// The type that the sums would have with another group size.
  SumType sum_type(int group_channels) const;
  /// For integer data, the largest x[c][t] once sample_bias() is added to each raw sample.
  Index largest_sample() const;

  /// The stretches of the output that come from recorded spectra, not from gaps or padding.
  const std::vector<Range>& recorded() const { return recorded_; }
  /// Maps ascending ranges of spectra to the ranges of output samples that come from them.
  std::vector<Range> output_of(const std::vector<Range>& spectra) const;

 private:
  void set_delays(const RawShape& raw, Index samples);

  RawLayout layout_;
  DedispersionSettings settings_;
  int downsample_ = 1;
  int decimation_ = 1;
  int summed_channels_ = 0;
  double sample_time_s_ = 0.0;
  double top_delay_per_dm_s_ = 0.0;
  SampleMap sample_map_;
  Index data_samples_ = 0;
  /// [channel]. Floats would round a delay wrongly in 1 trial of 9.
  std::vector<double> delay_per_dm_;
  std::vector<int> delay_in_subband_;  // [channel]
  std::vector<Range> recorded_;
};

}  // namespace stretto
