// The three steps of dedispersion. Each only queues its work.
//
//   unpack:   packed spectra   -> a ring of samples for each channel
//   patterns: the rings        -> a row of partial sums for each delay pattern
//   trials:   the partial sums -> the series
//
// Partial sums are 32-bit words. For SumType::packed a word holds two 16-bit sums, half a chunk
// apart in time, so that a shift by any number of samples is a whole number of words.
#pragma once

#include <cstdint>

#include "backend/stream.hpp"
#include "stretto/dedisp/delay_patterns.hpp"

namespace stretto::gpu {

/// The number of words along the time axis that one block of sum_trials() computes.
inline constexpr int kTileWords = 256;
/// The number of words of one pattern that one warp of sum_patterns() computes.
inline constexpr int kPatternRunWords = 512;

/// The type of the samples in the rings. Integers have sample_bias() added.
enum class RingType { u8, u16, u32, f32 };

/// One ring buffer per channel, samples[channel][pitch()], with sample t at t % capacity. The first
/// kMirror samples are repeated after the last, so that a warp's reads never wrap.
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

/// Word i of a pattern's row holds partial[first_sample + min_shift + i]. If sums are packed, its
/// high half holds the partial sum `span` samples later.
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

/// `span` is the chunk's length in words, and a multiple of kTileWords.
void sum_patterns(const Stream& stream, const Rings& rings, Index first_sample, int span,
                  const PartialSums& partials);

inline constexpr int kTrialWarps = 16;
inline constexpr int kMaxStepGroups = 8;
inline constexpr int kMaxStepRuns = 128;

/// Part of a pattern's row, to copy to shared memory. All fields are in units of four words.
struct SharedRun {
  std::uint32_t source;  ///< The offset in the partial sums, for the first tile in time.
  std::uint16_t target;
  std::uint16_t length;
};

/// A block adds the channel groups in steps of up to kMaxStepGroups. These tables say what each
/// step copies to shared memory, and where each trial finds its words there.
struct TrialSteps {
  /// A step's header has 16-bit entries: its number of groups, seven of padding, and then
  /// offsets[group][trial]. It is copied to shared memory too, in front of the runs.
  static constexpr int kHeaderPrefix = 8;
  static constexpr int header_entries(int trials_per_warp) {
    return kHeaderPrefix + kMaxStepGroups * kTrialWarps * trials_per_warp;
  }

  int trials_per_warp;
  int shared_words;                 ///< The size of each of the two shared buffers.
  const std::int32_t* first_steps;  ///< [tile of trials + 1]
  const SharedRun* runs;            ///< [step][kMaxStepRuns]; unused runs have length 0.
  const std::uint16_t* headers;     ///< [step][header_entries]
};

/// How a sum of partial sums is converted to an output sample.
struct SumRules {
  SumType type;
  int groups_per_carry;  ///< For packed sums: how many groups add up to less than 2^15.
  Index bias;            ///< What the rings' bias adds to an integer sum.
  int downsample;
};

void sum_trials(const Stream& stream, const std::uint32_t* partials, int span,
                const TrialSteps& steps, const SumRules& rules, DeviceRows<float> series);

}  // namespace stretto::gpu
