// The science of cleaning raw data: which samples are replaced, and by what.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "stretto/raw/raw_source.hpp"
#include "stretto/rfi/rfi_mask.hpp"

namespace stretto {

inline constexpr double kDefaultClipSigma = 6.0;

struct CleaningSettings {
  double clip_sigma = 0.0;  ///< 0 turns clipping off, and so does zero_dm.
  bool zero_dm = false;
  Index block_spectra = kDefaultBlockSpectra;
  std::vector<Index> ignored_channels = {};
  std::optional<RfiMask> mask = {};
  CellStatistics statistics = {};  ///< Those of the mask, if there is one.

  bool any() const { return clip_sigma > 0.0 || zero_dm || mask || !ignored_channels.empty(); }
};

/// Counts of recorded samples, each one channel of one spectrum. None is counted twice.
struct RemovedSamples {
  Index read = 0;
  Index masked = 0;  ///< Those of ignored channels included.
  Index clipped = 0;

  friend bool operator==(const RemovedSamples&, const RemovedSamples&) = default;
};

/// Spectra in which the same channels are masked.
struct MaskedStretch {
  Range spectra;
  Index interval = 0;
};

/// Data are cleaned a block at a time, in this order. z is a spectrum's sum over channels.
///
/// 1. Ignored channels become 0, and masked cells take masked_levels().
/// 2. A block's good spectra are the usable ones whose z is within 3 deviations of the median z.
///    They give it a mean and a deviation of z, and a level for each channel. Long runs of one z
///    are left out first; a block with little else counts in step 3 only if all its peers are so.
/// 3. A block is judged by its reference blocks(). Their lower medians are the typical mean and
/// deviation,
///    and the levels are those of the latest whose mean is within that deviation of that mean.
/// 4. Those levels replace each spectrum that is missing, and each usable one whose z is more than
///    clip_sigma typical deviations from the typical mean.
///
/// With zero_dm, there is a bandpass p in place of steps 2 to 4. It replaces missing spectra, and
/// then z - sum(p) is taken from the unmasked channels, in proportion to p.
///
/// Integer levels carry their rounding error from each replaced channel to the next.
class CleaningPlan {
 public:
  static constexpr int kReferenceBlocks = 5;

  /// Throws InputError if the settings leave nothing of the data.
  CleaningPlan(const RawShape& raw, const CleaningSettings& settings);

  const RawLayout& raw_layout() const { return layout_; }
  /// The raw layout, or ascending floats with zero_dm().
  RawLayout cleaned_layout() const;
  double clip_sigma() const { return clip_sigma_; }
  bool zero_dm() const { return zero_dm_; }

  /// That of the settings, multiplied up if it is too short to measure, or the usual one if it is
  /// too long to hold. Blocks go on past the end of the data.
  Index block_spectra() const { return block_spectra_; }
  Range spectra_of(Index block) const {
    return {block * block_spectra_, (block + 1) * block_spectra_};
  }

  /// In order; together they make up the block.
  std::vector<MaskedStretch> stretches(Index block) const;
  /// [channel]: 1 if it is masked or ignored.
  std::span<const std::uint8_t> masked_channels(Index interval) const;
  Index masked_count(Index interval) const { return masked_counts_[interval]; }
  /// [channel]: 0 unless it is masked. A masked cell's level lies on the line between the means of
  /// the channel's nearest unmasked cells; if there are none, or with zero_dm(), it is bandpass().
  std::span<const float> masked_levels(Index interval) const;
  /// [channel]: the mask's replacement_levels(), with 0 in ignored channels. Empty without any.
  const std::vector<float>& bandpass() const { return bandpass_; }
  /// [channel]: 1 if it is ignored.
  const std::vector<std::uint8_t>& ignored_channels() const { return ignored_; }

  /// [spectrum of the block]: 1 if it is neither in a gap nor past the end.
  std::vector<std::uint8_t> recorded(Index block) const;
  /// The same for those that are recorded and keep some channel.
  std::vector<std::uint8_t> usable(Index block) const;
  /// The latest kReferenceBlocks blocks, up to this one, that are at least a quarter usable.
  /// Ascending.
  std::vector<Index> reference_blocks(Index block) const;
  /// The first such block, or failing that the first with any usable spectrum.
  Index first_reference_block() const { return first_reference_block_; }

 private:
  void take_mask(const CleaningSettings& settings);
  void follow_channel(const CellStatistics& statistics, const std::vector<Index>& measured,
                      int channel);
  std::vector<Range> usable_ranges(Index block) const;
  void find_reference_blocks();

  RawLayout layout_;
  double clip_sigma_;
  bool zero_dm_;
  Index block_spectra_;
  Index spectra_;
  std::vector<Range> recorded_;
  std::vector<std::uint8_t> ignored_;
  std::vector<float> bandpass_;

  // The mask's intervals, and then one that has no end.
  CellGrid grid_;
  std::vector<std::uint8_t> masked_;  // [interval][channel]
  std::vector<float> levels_;         // [interval][channel]
  std::vector<Index> masked_counts_;  // [interval]

  std::vector<Range> reference_ranges_;  // Ascending and apart.
  Index first_reference_block_ = -1;
};

}  // namespace stretto
