// Sums over harmonics of the bounds in a PowerUpperBounds, which say where a peak may be.
#pragma once

#include <array>

#include "accel/power_upper_bounds.hpp"

namespace stretto::cpu {

/// The terms of a search's sums in the order of their addition: level s adds up the first 2^s.
/// A block's codes are gathered into rows of kBlockHalfBins, one for each row that a term reads.
struct HarmonicTerms {
  struct Term {
    int k = 0;          ///< The fraction is k / harmonics.
    Range plane_rows;   ///< Those that it reads.
    int first_row = 0;  ///< Where they are gathered.
    /// [window % 2][i]: the subharmonic of a window's half bin i, less that of its first.
    std::array<std::array<std::uint8_t, kPeakWindowHalfBins>, 2> picks{};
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
  std::vector<std::int32_t> row_at;  ///< [z_index + max_z_index][term]: a gathered row.
};

/// Stretches each term's codes over the half bins of a block in one layer, into `gathered`.
void gather_block(const HarmonicTerms& terms, const PowerUpperBounds& plane, Index block,
                  int w_index, std::uint8_t* gathered);

/// For each window of the block, a bit for each level at which a sum of codes passes limits[level].
std::array<std::uint8_t, kBlockWindows> screen_windows(const HarmonicTerms& terms,
                                                       const std::uint8_t* gathered,
                                                       std::span<const std::uint8_t> limits);

/// Takes a window's sums[z][half bin] from the level before to `level`, with its decoded
/// bounds[gathered row][half bin]. Returns the greatest sum.
float add_level(const HarmonicTerms& terms, int level, const float* bounds, float* sums);

/// Lists the indices of those sums of a window that are at least `floor`, and returns their number.
int list_points(const HarmonicTerms& terms, const float* sums, float floor, std::int32_t* indices);

}  // namespace stretto::cpu
