// Harmonic sums of the upper bounds on the powers. They show where a peak may be.
#pragma once

#include <array>

#include "accel/power_upper_bounds.hpp"

namespace stretto::cpu {

/// The terms of the harmonic sums, in the order in which they are added: level s sums the first
/// 2^s. For each plane row that a term reads, a block gathers one row of kBlockHalfBins codes.
struct HarmonicTerms {
  struct Term {
    int k = 0;          ///< The term is at k / harmonics of the highest harmonic's r, z and w.
    Range plane_rows;   ///< The rows of the plane that the term reads.
    int first_row = 0;  ///< The gathered row that receives the first of them.
    /// Byte shuffles, [window % 2][i]: the subharmonic of half bin i minus that of half bin 0.
    std::array<std::array<std::uint8_t, kPeakWindowHalfBins>, 2> shuffles{};
  };

  HarmonicTerms(const AccelPlan& plan, const ZRows& z_rows);

  /// How many rows the first `count` terms gather.
  int rows_of(int count) const {
    return terms[count - 1].first_row + static_cast<int>(terms[count - 1].plane_rows.size());
  }
  int rows() const { return rows_of(harmonics); }

  int harmonics;
  int z_count;
  std::vector<Term> terms;
  std::vector<std::int32_t> row_at;  ///< [z_index + max_z_index][term]: its gathered row.
};

/// Copies each term's codes at one w into `gathered`, stretched to the block's half bins.
void gather_block(const HarmonicTerms& terms, const PowerUpperBounds& plane, Index block,
                  int w_index, std::uint8_t* gathered);

/// Returns a mask for each window, with bit `level` set if a sum of codes exceeds limits[level].
std::array<std::uint8_t, kBlockWindows> screen_windows(const HarmonicTerms& terms,
                                                       const std::uint8_t* gathered,
                                                       std::span<const std::uint8_t> limits);

/// Adds the terms that are new at `level` to one window's sums[z][half bin], from the decoded
/// bounds[gathered row][half bin]. Returns the largest sum.
float add_level(const HarmonicTerms& terms, int level, const float* bounds, float* sums);

/// Lists the indices of a window's sums that are at least `floor`, and returns their count.
int list_points(const HarmonicTerms& terms, const float* sums, float floor, std::int32_t* indices);

}  // namespace stretto::cpu
