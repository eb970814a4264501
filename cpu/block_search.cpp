#include "block_search.hpp"

#include <algorithm>
#include <numeric>

namespace stretto::cpu {
namespace {

/// The half_bin of a Peak that is only a threshold. It wins a tie, as a threshold does.
constexpr Index kNoPoint = -1;

bool is_better(const Peak& peak, const Peak& other) {
  if (peak.power != other.power) {
    return peak.power > other.power;
  }
  return std::pair(peak.half_bin, peak.z_index) < std::pair(other.half_bin, other.z_index);
}

}  // namespace

BlockSearch::BlockSearch(MemoryLedger& ledger, const AccelPlan& plan, const HarmonicTerms& terms,
                         const BoundPlane& plane)
    : plan_(plan),
      terms_(terms),
      plane_(plane),
      exact_(ledger, *plan.bank),
      gathered_(ledger, terms.rows() * kBlockHalfBins),
      bounds_(ledger, terms.rows() * kCellHalfBins),
      sums_(ledger, terms.z_count * kCellHalfBins),
      listed_(ledger, terms.z_count * kCellHalfBins) {
  for (const float threshold : plan.thresholds) {
    limits_.push_back(plane.code().limit(threshold));
  }
}

Index BlockSearch::bytes(const HarmonicTerms& terms) {
  return ExactPowers::bytes() + Array<std::uint8_t>::bytes(terms.rows() * kBlockHalfBins) +
         Array<float>::bytes((terms.rows() + terms.z_count) * kCellHalfBins) +
         Array<std::int32_t>::bytes(terms.z_count * kCellHalfBins);
}

void BlockSearch::start(std::span<const Complex> normalised) {
  exact_.start(normalised);
  peaks_.clear();
}

void BlockSearch::run(Index block, Range cells) {
  gather_block(terms_, plane_, block, gathered_.data());
  const auto flags = flag_cells(terms_, gathered_.data(), limits_);
  for (int own = 0; own < kBlockCells; ++own) {
    if (flags[own] != 0 && cells.contains(block * kBlockCells + own)) {
      search_cell(block * kBlockCells + own, flags[own]);
    }
  }
}

void BlockSearch::search_cell(Index cell, unsigned flagged_stages) {
  const auto stages = static_cast<int>(std::bit_width(flagged_stages));
  plane_.code().decode_cells(&gathered_[cell % kBlockCells * kCellHalfBins],
                             terms_.rows_of(1 << (stages - 1)), kBlockHalfBins, bounds_.data());
  for (int stage = 0; stage < stages; ++stage) {
    const auto maxima = add_stage(terms_, stage, bounds_.data(), sums_.data());
    if ((flagged_stages >> stage & 1U) != 0) {
      if (const Peak best = find_best(cell, stage, maxima); best.half_bin != kNoPoint) {
        peaks_.push_back(best);
      }
    }
  }
}

/// The points of highest bound go first, since the power of one of them rules out most others.
Peak BlockSearch::find_best(Index cell, int stage, const std::array<float, kCellHalfBins>& maxima) {
  Peak best{kNoPoint, 0, 1 << stage, plan_.thresholds[stage]};
  const float highest = std::ranges::max(maxima);
  for (const bool first_round : {true, false}) {
    const float floor = first_round ? highest : best.power;
    const int count = list_points(terms_, sums_.data(), floor, listed_.data());
    for (const int index : listed_.span().first(count)) {
      if (sums_[index] >= best.power && (first_round || sums_[index] < highest)) {
        try_point(cell, index, best);
      }
    }
  }
  return best;
}

void BlockSearch::try_point(Index cell, int index, Peak& best) {
  const int lane = index % kCellHalfBins;
  const int z = index / kCellHalfBins;
  Peak point{cell * kCellHalfBins + lane, z - plan_.max_z_index(), best.harmonics};
  if (!plan_.half_bins.contains(point.half_bin)) {
    return;
  }
  std::array<float, kMaxHarmonics> powers;
  int largest = 0;
  for (int term = 0; term < point.harmonics; ++term) {
    powers[term] = bounds_[terms_.row_at[z * terms_.harmonics + term] * kCellHalfBins + lane];
    largest = powers[term] > powers[largest] ? term : largest;
  }
  // Scaling the fraction to a constant denominator spares a division.
  const int scale = kMaxHarmonics >> std::countr_zero(static_cast<unsigned>(terms_.harmonics));
  const auto make_exact = [&](int term) {
    const int k = terms_.terms[term].k * scale;
    powers[term] = exact_.at(subharmonic(point.half_bin, k, kMaxHarmonics),
                             static_cast<int>(subharmonic(point.z_index, k, kMaxHarmonics)));
  };
  // Added in one order, floats give a sum that never falls when a term rises: bounds stay bounds.
  const auto may_win = [&] {
    point.power = std::accumulate(powers.begin(), powers.begin() + point.harmonics, 0.0F);
    return is_better(point, best);
  };

  make_exact(largest);
  if (!may_win()) {
    return;
  }
  for (int term = 0; term < point.harmonics; ++term) {
    make_exact(term);
  }
  if (may_win()) {
    best = point;
  }
}

}  // namespace stretto::cpu
