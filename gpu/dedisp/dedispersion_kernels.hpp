// The three steps of dedispersion. Each only queues its work.
//
//   unpack:   packed spectra   -> a ring of samples for each channel
//   patterns: the rings        -> a row of partial sums for each delay pattern
//   trials:   the partial sums -> the series
//
// Partial sums are 32-bit words. For SumType::packed a word holds two, half a chunk apart, so that
// a shift of any number of samples is a whole number of words.
#pragma once

#include <cstdint>

#include "backend/stream.hpp"
#include "stretto/dedisp/delay_patterns.hpp"

namespace stretto::gpu {

/// The words of time in a block of the trial sums.
inline constexpr int kTileWords = 256;
/// The words of one pattern that a warp makes at a time.
inline constexpr int kPatternRunWords = 512;

/// What the rings hold, with the bias added to integers.
enum class RingType { u8, u16, u32, f32 };

/// samples[channel][pitch()]: sample t is at t % capacity. The first kMirror places are repeated
/// after the last, so that a warp's run of samples never has to wrap.
struct Rings {
  static constexpr int kMirror = kPatternRunWords + 32;

  void* samples;
  RingType type;
  int channels;
  int capacity;  ///< A multiple of 32.

  constexpr Index pitch() const { return capacity + kMirror; }
};

void unpack_spectra(const Stream& stream, const RawLayout& layout, int downsample,
                    Index first_sample, DeviceRows<const std::byte> spectra, const Rings& rings);

/// Word i of a pattern's row holds partial[first_sample + min_shift + i] and, if packed, the one
/// `span` later in its high half.
struct PatternRow {
  std::uint32_t start_quad;  ///< Where it starts, in units of four words.
  std::int32_t first_channel;
  std::int32_t min_shift;
  std::int32_t extra_words;  ///< Its length beyond the span; a multiple of 8.
};

struct PartialSums {
  std::uint32_t* words;
  const PatternRow* rows;
  const std::int32_t* offsets;  ///< [pattern][group_channels]
  Index patterns;
  int group_channels;
  int max_extra_words;
};

/// `span` is the words of the chunk: a multiple of kTileWords.
void sum_patterns(const Stream& stream, const Rings& rings, Index first_sample, int span,
                  const PartialSums& partials);

inline constexpr int kTrialWarps = 16;
inline constexpr int kMaxStepGroups = 8;
inline constexpr int kMaxStepRuns = 128;

/// Part of a pattern's row, to copy to shared memory. All are in units of four words.
struct SharedRun {
  std::uint32_t source;  ///< For the first tile of time.
  std::uint16_t target;
  std::uint16_t length;
};

/// A block's way through the groups of channels, a few at a time: what to stage, and where in it
/// each trial then finds its words.
struct TrialSteps {
  /// A step's header, in 16-bit entries, is its number of groups, seven spare, and then
  /// places[group][trial]. It is staged too, ahead of the runs.
  static constexpr int kHeaderPrefix = 8;
  static constexpr int header_entries(int trials_per_warp) {
    return kHeaderPrefix + kMaxStepGroups * kTrialWarps * trials_per_warp;
  }

  int trials_per_warp;
  int shared_words;                 ///< The size of each of the two shared buffers.
  const std::int32_t* first_steps;  ///< [tile of trials + 1]
  const SharedRun* runs;            ///< [step][kMaxStepRuns]; those unused have no length.
  const std::uint16_t* headers;     ///< [step][header_entries]
};

/// How a sum of words becomes a sample.
struct SumRules {
  SumType type;
  int groups_per_carry;  ///< For packed sums: how many groups add up to less than 2^15.
  Index bias;            ///< What the rings' bias adds to an integer sum.
  int downsample;
};

void sum_trials(const Stream& stream, const std::uint32_t* partials, int span,
                const TrialSteps& steps, const SumRules& rules, DeviceRows<float> series);

}  // namespace stretto::gpu
