#include "accel/block_search.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace stretto::cpu {
namespace {

/// Marks a Peak that holds only the threshold. It wins ties, as a power must exceed the threshold.
constexpr Index kNoPoint = -1;

/// Bounds the relative rounding error of summing the bounds and then swapping each for its power.
constexpr float kSumRounding = 0x1p-16F;

}  // namespace

BlockSearch::BlockSearch(MemoryLedger& ledger, const AccelPlan& plan, const HarmonicTerms& terms,
                         const PowerUpperBounds& plane)
    : plan_(plan),
      terms_(terms),
      plane_(plane),
      exact_(ledger, *plan.bank),
      gathered_(ledger, terms.rows() * kBlockHalfBins),
      bounds_(ledger, terms.rows() * kPeakWindowHalfBins),
      sums_(ledger, terms.z_count * kPeakWindowHalfBins),
      listed_(ledger, terms.z_count * kPeakWindowHalfBins) {
  for (const float threshold : plan.thresholds) {
    limits_.push_back(plane.code().limit(threshold));
  }
}

Index BlockSearch::bytes(const HarmonicTerms& terms) {
  return ExactPowers::bytes() + Array<std::uint8_t>::bytes(terms.rows() * kBlockHalfBins) +
         Array<float>::bytes((terms.rows() + terms.z_count) * kPeakWindowHalfBins) +
         Array<std::int32_t>::bytes(terms.z_count * kPeakWindowHalfBins);
}

void BlockSearch::start(std::span<const Complex> normalised) {
  exact_.start(normalised);
  peaks_.clear();
}

void BlockSearch::deliver(BestPeaks& best) {
  for (const Peak& peak : peaks_) {
    best.offer(peak);
  }
  peaks_.clear();
}

void BlockSearch::run(Index block, Range windows, int w_index) {
  w_index_ = w_index;
  gather_block(terms_, plane_, block, w_index, gathered_.data());
  const auto flags = screen_windows(terms_, gathered_.data(), limits_);
  for (int own = 0; own < kBlockWindows; ++own) {
    if (flags[own] != 0 && windows.contains(block * kBlockWindows + own)) {
      search_window(block * kBlockWindows + own, flags[own]);
    }
  }
}

void BlockSearch::search_window(Index window, unsigned flagged_levels) {
  const auto levels = static_cast<int>(std::bit_width(flagged_levels));
  plane_.code().decode_windows(&gathered_[window % kBlockWindows * kPeakWindowHalfBins],
                               terms_.rows_of(1 << (levels - 1)), kBlockHalfBins, bounds_.data());
  for (int level = 0; level < levels; ++level) {
    const float highest = add_level(terms_, level, bounds_.data(), sums_.data());
    if ((flagged_levels >> level & 1U) != 0) {
      if (const Peak best = find_best(window, level, highest); best.half_bin != kNoPoint) {
        peaks_.push_back(best);
      }
    }
  }
}

/// Tries the points with the highest bound first, since their exact power rules out most others.
Peak BlockSearch::find_best(Index window, int level, float highest) {
  Peak best{kNoPoint, 0, 1 << level, plan_.thresholds[level]};
  int leading_term = 0;
  for (const bool first_round : {true, false}) {
    const float floor = first_round ? highest : best.power;
    const int count = list_points(terms_, sums_.data(), floor, listed_.data());
    if (first_round && count > 0) {
      for (int term = 1; term < best.harmonics; ++term) {
        if (bound_of(listed_[0], term) > bound_of(listed_[0], leading_term)) {
          leading_term = term;
        }
      }
    }
    for (const int index : listed_.span().first(count)) {
      if (sums_[index] >= best.power && (first_round || sums_[index] < highest)) {
        try_point(window, index, leading_term, best);
      }
    }
  }
  return best;
}

float BlockSearch::bound_of(int index, int term) const {
  const int row = terms_.row_at[index / kPeakWindowHalfBins * terms_.harmonics + term];
  return bounds_[row * kPeakWindowHalfBins + index % kPeakWindowHalfBins];
}

/// Swaps each term's bound for its exact power, `leading_term` first, until the point cannot win.
void BlockSearch::try_point(Index window, int index, int leading_term, Peak& best) {
  Peak point{window * kPeakWindowHalfBins + index % kPeakWindowHalfBins,
             index / kPeakWindowHalfBins - plan_.max_z_index(), best.harmonics, 0.0F, w_index_};
  if (!plan_.half_bins.contains(point.half_bin)) {
    return;
  }
  // Writing each fraction over the constant kMaxHarmonics avoids a run-time division.
  const int scale = kMaxHarmonics >> std::countr_zero(static_cast<unsigned>(terms_.harmonics));
  std::array<float, kMaxHarmonics> powers;
  float ceiling = sums_[index] * (1.0F + kSumRounding);
  for (int done = 0; done < point.harmonics; ++done) {
    const int term = done ^ leading_term;
    const int k = terms_.terms[term].k * scale;
    powers[term] = exact_.at(subharmonic(point.half_bin, k, kMaxHarmonics),
                             static_cast<int>(subharmonic(point.z_index, k, kMaxHarmonics)),
                             static_cast<int>(subharmonic(w_index_, k, kMaxHarmonics)));
    ceiling += powers[term] - bound_of(index, term);
    if (ceiling < best.power) {  // Always false after an infinite bound: `ceiling` is then NaN.
      return;
    }
  }
  point.power = std::accumulate(powers.begin(), powers.begin() + point.harmonics, 0.0F);
  if (is_better(point, best)) {
    best = point;
  }
}

}  // namespace stretto::cpu
