// The plane of powers as the search stores it: one byte to a point, which bounds the power from
// above to within a quarter. Sums of bounds rule out nearly every window at a quarter of the memory
// traffic of floats, and the few windows left are then computed exactly from the spectrum.
//
// The byte is the top half of the power, times kBoundScale, as a 16-bit float rounded down.
#pragma once

#include <cstdint>

#include "stretto/accel/plane_tiling.hpp"

namespace stretto::gpu {

/// It puts powers of 1/16 to 2e8 within the range of a 16-bit float.
inline constexpr float kBoundScale = 0x1p-12F;
/// See find_error_floors().
inline constexpr float kErrorSlack = 0x1p-9F;
/// The byte of every larger power.
inline constexpr unsigned kSaturatedBound = 0x7B;

/// Templates go in quads. Quad q has z_index +2q, -2q, +(2q + 1) and -(2q + 1), which are the bytes
/// of one word, from the lowest. +z and -z have their harmonics at the same |z|, so they are summed
/// side by side.
inline constexpr int kQuad = 4;

constexpr int quads_for(int max_z_index) {
  return max_z_index / 2 + 1;
}

constexpr int z_index_of(int quad, int member) {
  return (2 * quad + member / 2) * (member % 2 == 0 ? 1 : -1);
}

/// A PlaneStrip in device memory: words[quad][parity][bin - first_bin].
struct UpperBoundStrip {
  static constexpr Index kAlignment = 32;

  std::uint32_t* words = nullptr;
  Index first_bin = 0;
  Index pitch = 0;  ///< The number of bins.
  int quads = 0;

  /// Widened so that rows start and end on whole lines of cache.
  static constexpr UpperBoundStrip holding(const PlaneStrip& strip, std::uint32_t* words) {
    const Index first_bin = strip.bins.begin / kAlignment * kAlignment;
    return {words, first_bin, round_up(strip.bins.end - first_bin, kAlignment),
            quads_for(strip.max_z_index)};
  }

  constexpr Index quad_stride() const { return 2 * pitch; }
  constexpr Index size() const { return quads * quad_stride(); }
  /// The word of quad 0.
  constexpr std::uint32_t* column(Index half_bin) const {
    return words + (half_bin & 1) * pitch + ((half_bin >> 1) - first_bin);
  }
};

/// Where each harmonic of a tile reads.
struct UpperBoundTile {
  int harmonics = 0;
  UpperBoundStrip strips[kMaxHarmonics];  ///< [k - 1], for the fraction k / harmonics.
};

}  // namespace stretto::gpu
