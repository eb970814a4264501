// The search stores the (r, z) plane as one byte per point: an upper bound within 25% of the power.
// Sums of bounds rule out nearly every peak window with a quarter of the memory traffic of floats.
// The few windows left are then computed exactly from the spectrum.
//
// The byte is the high byte of power * kBoundScale as an fp16, rounded down. Decoding rounds it up.
#pragma once

#include <cstdint>

#include "stretto/accel/plane_tiling.hpp"

namespace stretto::gpu {

/// Brings powers from 1/16 to 2e8 into the range of an fp16's high byte.
inline constexpr float kBoundScale = 0x1p-12F;
/// See find_error_floors().
inline constexpr float kErrorSlack = 0x1p-9F;
/// The byte for every power above that range. It stands for infinity.
inline constexpr unsigned kSaturatedBound = 0x7B;

/// Templates are grouped in fours, called quads. The members of quad q have z_index +2q, -2q, +(2q
/// + 1) and -(2q + 1), and their bounds are the bytes of one word, lowest first. +z and -z have
/// their harmonics at the same |z|, so they are summed together.
inline constexpr int kQuad = 4;

constexpr int quads_for(int max_z_index) {
  return max_z_index / 2 + 1;
}

constexpr int z_index_of(int quad, int member) {
  return (2 * quad + member / 2) * (member % 2 == 0 ? 1 : -1);
}

/// A PlaneStrip in device memory: words[page][quad][half of the page][parity][bin]. A cache line
/// thus holds 32 consecutive half bins of a quad, and a kernel steps from quad to quad by a
/// constant.
struct UpperBoundStrip {
  static constexpr int kPageBins = 32;
  static constexpr int kQuadStride = 2 * kPageBins;

  std::uint32_t* words = nullptr;
  Index first_bin = 0;
  Index bins = 0;
  int quads = 0;  ///< A reader may lower it, to see only the first ones.
  int page_stride = 0;

  /// Widens `strip` to whole pages.
  static constexpr UpperBoundStrip holding(const PlaneStrip& strip, std::uint32_t* words) {
    const Index first_bin = strip.bins.begin / kPageBins * kPageBins;
    const int quads = quads_for(strip.max_z_index);
    return {words, first_bin, round_up(strip.bins.end - first_bin, kPageBins), quads,
            quads * kQuadStride};
  }

  constexpr Index size() const { return bins / kPageBins * page_stride; }
  /// `column` counts bins from first_bin. It is negative for the overlap that a segment discards.
  constexpr std::uint32_t* word(Index column, int quad, int parity) const {
    static_assert(kPageBins == 1 << 5);
    return words + (column >> 5) * page_stride + quad * kQuadStride +
           place_in_quad(2 * static_cast<unsigned>(column) + parity);
  }
  static constexpr unsigned place_in_quad(unsigned half_bin) {
    constexpr unsigned kLineBins = kPageBins / 2;
    return (half_bin & 2 * kLineBins) + half_bin % 2 * kLineBins + half_bin / 2 % kLineBins;
  }
};

/// The strip that each harmonic of a tile reads.
struct UpperBoundTile {
  int harmonics = 0;
  UpperBoundStrip strips[kMaxHarmonics];  ///< [k - 1], for the fraction k / harmonics.
};

}  // namespace stretto::gpu
