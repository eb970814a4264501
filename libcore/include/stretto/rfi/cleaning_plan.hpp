// The plan for cleaning raw data: which samples are replaced, and by what.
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
  CellStatistics statistics = {};  ///< The mask's statistics, if there is a mask.

  bool any() const { return clip_sigma > 0.0 || zero_dm || mask || !ignored_channels.empty(); }
};

/// Counts of recorded samples, each one channel of one spectrum. None is counted twice.
struct RemovedSamples {
  Index read = 0;
  Index masked = 0;  ///< Includes the samples of ignored channels.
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
/// 2. A block's good spectra are the usable ones whose z is within 3 sigma of the median z. They
///    give the block's mean and deviation of z, and its mean level in each channel. Long runs of
///    constant z are left out first. A block with little else counts in step 3 only if all the
///    other reference blocks are flat too.
/// 3. The baseline is the lower median of those means, and of those deviations, over the
///    reference_blocks(). Its levels come from the latest of them whose mean is within 1 sigma.
/// 4. Those levels replace each missing spectrum, and each usable one whose z is more than
///    clip_sigma deviations from the baseline's mean.
///
/// With zero_dm, steps 2 to 4 are skipped. A bandpass p replaces missing spectra, and then z -
/// sum(p) is subtracted from the unmasked channels, in proportion to p.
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

  /// The settings' block length, multiplied up to at least 256 spectra, or kDefaultBlockSpectra if
  /// it is too long for a Cleaner. Blocks continue past the end of the data.
  Index block_spectra() const { return block_spectra_; }
  Range spectra_of(Index block) const {
    return {block * block_spectra_, (block + 1) * block_spectra_};
  }

  /// Splits a block at the edges of the mask's intervals, in order.
  std::vector<MaskedStretch> stretches(Index block) const;
  /// [channel]: 1 if it is masked or ignored.
  std::span<const std::uint8_t> masked_channels(Index interval) const;
  Index masked_count(Index interval) const { return masked_counts_[interval]; }
  /// [channel]: the value that replaces a masked sample, and 0 elsewhere. It is interpolated
  /// between the means of the channel's nearest unmasked cells. If there are none, or with
  /// zero_dm(), it is bandpass().
  std::span<const float> masked_levels(Index interval) const;
  /// [channel]: the mask's replacement_levels(), or 0 if ignored. Empty without statistics.
  const std::vector<float>& bandpass() const { return bandpass_; }
  /// [channel]: 1 if it is ignored.
  const std::vector<std::uint8_t>& ignored_channels() const { return ignored_; }

  /// [spectrum of the block]: 1 if it is neither in a gap nor past the end.
  std::vector<std::uint8_t> recorded(Index block) const;
  /// [spectrum of the block]: 1 if it is recorded and has an unmasked channel.
  std::vector<std::uint8_t> usable(Index block) const;
  /// The last kReferenceBlocks blocks, up to this one, that are at least 25% usable, ascending.
  std::vector<Index> reference_blocks(Index block) const;
  /// The first such block, or failing that the first with any usable spectrum.
  Index first_reference_block() const { return first_reference_block_; }

 private:
  void take_mask(const CleaningSettings& settings);
  void interpolate_levels(const CellStatistics& statistics, const std::vector<Index>& measured,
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

  // The grid has the mask's intervals, plus a last one that covers all later spectra.
  CellGrid grid_;
  std::vector<std::uint8_t> masked_;  // [interval][channel]
  std::vector<float> levels_;         // [interval][channel]
  std::vector<Index> masked_counts_;  // [interval]

  std::vector<Range> reference_ranges_;  // Ranges of blocks, ascending and not touching.
  Index first_reference_block_ = -1;
};

}  // namespace stretto
