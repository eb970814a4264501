// The backend stage that brings raw data to one baseline and scale, as 8-bit samples.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "stretto/backend/stage.hpp"
#include "stretto/base/rows.hpp"
#include "stretto/raw/raw_source.hpp"

namespace stretto {

/// A levelled sample is kLevelledZero at the baseline, and its noise has a deviation of up to
/// kLevelledNoise. That leaves room for 34 deviations, and rounding costs 0.2% of the S/N.
inline constexpr int kLevelledZero = 48;
inline constexpr float kLevelledNoise = 6.0F;

/// Levelled samples keep the order of the raw ones.
constexpr RawLayout levelled_layout(const RawLayout& raw) {
  return {.channels = raw.channels, .type = SampleType::u8, .descending = raw.descending};
}

/// One channel's baseline and scale at the first spectrum of a run, and their steps per spectrum.
struct ChannelRamp {
  float baseline = 0.0F;
  float baseline_step = 0.0F;
  float scale = 0.0F;
  float scale_step = 0.0F;
};

/// The subbands of one spectrum that hold a burst, and the level above zero that replaces them.
struct Blank {
  std::uint32_t subbands = 0;  ///< A bit for each of the levelled layout's SubbandGrid.
  float level = 0.0F;
};

/// Plain rounding would turn a slow drift of 2-bit data into steps. So each sample is rounded down
/// after this fraction is added, which is evenly spread between 0 and 1.
constexpr float dither(Index spectrum, int position) {
  auto hash = static_cast<std::uint32_t>(spectrum) * 0x9E3779B1U;
  hash = (hash ^ hash >> 15) * 0x85EBCA77U;
  hash = (hash ^ hash >> 13) * 0xC2B2AE3DU >> 16;
  return static_cast<float>(static_cast<int>((hash + position * 40503U) & 0xFFFFU)) / 65536.0F;
}

/// In spectrum t of a run, a raw sample x becomes
///
///     v = (x - (baseline + t baseline_step)) (scale + t scale_step)
///
/// or its Blank's level. The result is floor(v + (kLevelledZero + dither)), limited to 0 ... 255.
/// Each operation is rounded to float, so all backends give the same bits.
class Leveller : public Stage {
 public:
  struct Spec {
    const RawLayout& layout;  ///< Of the raw data.
    Index max_spectra;
  };

  /// An upper bound on the device memory of this stage, on any backend.
  static constexpr Index max_bytes(const RawLayout& layout, Index spectra) {
    return layout.channels * (kBytes<ChannelRamp> + 1) + spectra * kBytes<Blank>;
  }

  /// Both blocks are contiguous. The spans are in host memory: `ramps` in the order in which a
  /// spectrum holds the channels, and `blanks` with one element for each spectrum, or empty.
  virtual void run(DeviceRows<const std::byte> raw, Index first_spectrum,
                   std::span<const ChannelRamp> ramps, std::span<const Blank> blanks,
                   DeviceRows<std::byte> levelled) = 0;
};

}  // namespace stretto
