// The loops of a simulation that touch every sample. They use only integer and correctly rounded
// float operations, so every processor and every vector width gives the same bits.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "stretto/raw/raw_source.hpp"

namespace stretto {

// The numbers of the random streams. The noise uses the item's number as its stream.
inline constexpr std::uint64_t kFirstBandStream = std::uint64_t{1} << 61;
inline constexpr std::uint64_t kFirstDriftStream = std::uint64_t{1} << 62;
inline constexpr std::uint64_t kDitherStream = std::uint64_t{1} << 63;

/// Fills `values` from index `first` of an endless stream of independent unit Gaussian numbers.
void fill_noise(std::uint64_t seed, std::uint64_t stream, Index first, std::span<float> values);

/// Like fill_noise(), with numbers that are uniform in [0, 1).
void fill_uniform(std::uint64_t seed, std::uint64_t stream, Index first, std::span<float> values);

/// A phase in units of 2^-32 turns, so that it wraps by itself.
using Phase = std::uint32_t;

/// height * exp(-sharpness * phase^2) - baseline, for the phase in turns from the nearest pulse.
struct PulseShape {
  float sharpness = 0.0F;
  float height = 0.0F;
  float baseline = 0.0F;
};

/// Adds to values[i] the pulse at starts[i] + count * steps[i].
void add_pulse_across(PulseShape shape, const Phase* starts, const Phase* steps, Phase count,
                      std::span<float> values);

/// Adds to values[i] the pulse at start + i * step.
void add_pulse_along(PulseShape shape, Phase start, Phase step, std::span<float> values);

/// Packs mean + deviation * values[i], in the order given. Integers are rounded and saturate.
void pack_samples(const RawLayout& layout, float mean, float deviation,
                  std::span<const float> values, std::span<std::byte> packed);

}  // namespace stretto
