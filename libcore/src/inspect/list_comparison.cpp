#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "stretto/accel/selection.hpp"
#include "stretto/inspect/comparison.hpp"

namespace stretto {
namespace {

using Kind = Discrepancy::Kind;

constexpr double kBackendSigmaDifference = 0.05;
constexpr double kBackendSigmaRatio = 0.001;
constexpr double kPrestoSigmaRatio = 0.06;
/// Allows for printing with two decimals, and is less than the finest step of any grid.
constexpr double kPrinting = 0.0101;

/// How far apart two candidates may lie.
struct Reach {
  double r = 0.0;
  double z = 0.0;
  double w = 0.0;
};
constexpr Reach kSamePoint = {};
constexpr Reach kOneStep = {0.5, 2.0, 20.0};  // One step of the grid of a single harmonic.

bool is_within(const FourierCandidate& a, const FourierCandidate& b, Reach reach) {
  return std::abs(a.r - b.r) <= reach.r + kPrinting && std::abs(a.z - b.z) <= reach.z + kPrinting &&
         std::abs(a.w - b.w) <= reach.w + kPrinting;
}

bool is_equal(double a, double b) {
  return a == b || (std::isnan(a) && std::isnan(b));
}

bool is_equal(const HarmonicFit& a, const HarmonicFit& b) {
  using Fit = HarmonicFit;
  return std::ranges::all_of(
      std::array{&Fit::r, &Fit::z, &Fit::w, &Fit::raw_power, &Fit::local_power, &Fit::power,
                 &Fit::phase_rad, &Fit::centroid, &Fit::purity},
      [&](auto field) { return is_equal(a.*field, b.*field); });
}

bool is_equal(const ListEntry& a, const ListEntry& b) {
  const FourierCandidate& x = a.candidate;
  const FourierCandidate& y = b.candidate;
  return a.dm == b.dm && a.hits == b.hits && x.harmonics == y.harmonics &&
         std::ranges::all_of(std::array{&FourierCandidate::r, &FourierCandidate::z,
                                        &FourierCandidate::w, &FourierCandidate::power,
                                        &FourierCandidate::sigma, &FourierCandidate::coherent_power,
                                        &FourierCandidate::snr, &FourierCandidate::duty_cycle},
                             [&](auto field) { return is_equal(x.*field, y.*field); }) &&
         std::ranges::equal(x.fits, y.fits, [](auto& p, auto& q) { return is_equal(p, q); });
}

/// Whether a search would remove `weaker` as a harmonic.
bool removes(const FourierCandidate& stronger, const FourierCandidate& weaker) {
  std::array<FourierCandidate, 2> pair;
  pair[0].r = stronger.r;
  pair[1].r = weaker.r;
  return remove_harmonics(pair).size() == 1;
}

Agreement agreement_of(const FourierCandidate& a, const FourierCandidate& b) {
  Agreement agreement;
  agreement.pairs = 1;
  agreement.largest_r_difference = std::abs(b.r - a.r);
  agreement.largest_z_difference = std::abs(b.z - a.z);
  if (const double gain = b.sigma / a.sigma - 1.0; std::isfinite(gain)) {
    agreement.largest_sigma_difference = std::abs(b.sigma - a.sigma);
    agreement.gains = 1;
    agreement.largest_gain = std::abs(gain);
    agreement.gain_sum = gain;
  }
  return agreement;
}

/// One of the two lists.
struct Side {
  explicit Side(std::span<const ListEntry> list) : entries(list), partners(list.size()) {}

  std::span<const ListEntry> entries;
  std::vector<std::optional<Index>> partners;
  /// The entries whose partner lies at another r.
  std::vector<Index> moved;

  const FourierCandidate& operator[](Index index) const { return entries[index].candidate; }
};

class ListMatcher {
 public:
  ListMatcher(std::span<const ListEntry> a, std::span<const ListEntry> b, Standard standard,
              double threshold)
      : a_(a), b_(b), b_by_r_(b.size()), standard_(standard), threshold_(threshold) {
    std::iota(b_by_r_.begin(), b_by_r_.end(), 0);
    std::ranges::stable_sort(b_by_r_, {}, [this](Index index) { return b_[index].r; });
  }

  ListComparison run() && {
    pair_up([](const ListEntry& a, const ListEntry& b) { return is_same_point(a, b); });
    if (standard_ == Standard::across_backends) {
      pair_up([this](const ListEntry& a, const ListEntry& b) { return is_tie(a, b); });
    } else if (standard_ == Standard::against_presto) {
      pair_up([](const ListEntry& a, const ListEntry& b) {
        return is_within(a.candidate, b.candidate, kOneStep);
      });
    }
    for (Index a = 0; a < std::ssize(a_.entries); ++a) {
      if (const std::optional<Index> b = a_.partners[a]) {
        judge_pair(a, *b);
      } else {
        result_.discrepancies.push_back({judge_unpaired(a_[a], a_, b_), a, std::nullopt});
      }
    }
    for (Index b = 0; b < std::ssize(b_.entries); ++b) {
      if (!b_.partners[b]) {
        result_.discrepancies.push_back({judge_unpaired(b_[b], b_, a_), std::nullopt, b});
      }
    }
    return std::move(result_);
  }

 private:
  static bool is_same_point(const ListEntry& a, const ListEntry& b) {
    return is_within(a.candidate, b.candidate, kSamePoint) &&
           a.candidate.harmonics == b.candidate.harmonics && std::abs(a.dm - b.dm) < kPrinting / 2;
  }

  double sigma_tolerance(double sigma) const {
    return standard_ == Standard::against_presto
               ? kPrestoSigmaRatio * sigma
               : std::max(kBackendSigmaDifference, kBackendSigmaRatio * sigma);
  }

  /// False if either sigma is unknown.
  bool sigmas_differ(const FourierCandidate& a, const FourierCandidate& b) const {
    return std::abs(b.sigma - a.sigma) > sigma_tolerance(a.sigma);
  }

  bool is_at_threshold(const FourierCandidate& candidate) const {
    return candidate.sigma - sigma_tolerance(candidate.sigma) <= threshold_;
  }

  /// Rounding can decide between two points of one peak only if they are neighbours.
  bool is_tie(const ListEntry& a, const ListEntry& b) const {
    const FourierCandidate& coarser =
        a.candidate.harmonics < b.candidate.harmonics ? a.candidate : b.candidate;
    return is_within(a.candidate, b.candidate,
                     {coarser.r_error(), coarser.z_error(), coarser.w_error()}) &&
           !sigmas_differ(a.candidate, b.candidate);
  }

  /// Pairs each unpaired entry of A, strongest first, with the strongest free entry that `matches`.
  template <class Predicate>
  void pair_up(Predicate matches) {
    const double reach = kOneStep.r + kPrinting;
    for (Index a = 0; a < std::ssize(a_.entries); ++a) {
      if (a_.partners[a]) {
        continue;
      }
      std::optional<Index> best;
      for (auto b = std::ranges::lower_bound(b_by_r_, a_[a].r - reach, {},
                                             [this](Index index) { return b_[index].r; });
           b != b_by_r_.end() && b_[*b].r <= a_[a].r + reach; ++b) {
        if (!b_.partners[*b] && (!best || *b < *best) && matches(a_.entries[a], b_.entries[*b])) {
          best = *b;
        }
      }
      if (best) {
        join(a, *best);
      }
    }
  }

  void join(Index a, Index b) {
    a_.partners[a] = b;
    b_.partners[b] = a;
    if (std::abs(a_[a].r - b_[b].r) > kPrinting) {
      a_.moved.push_back(a);
      b_.moved.push_back(b);
    }
  }

  void judge_pair(Index a, Index b) {
    const auto note = [&](Kind kind) { result_.discrepancies.push_back({kind, a, b}); };
    if (standard_ == Standard::identical) {
      result_.agreement += agreement_of(a_[a], b_[b]);
      if (a != b || !is_equal(a_.entries[a], b_.entries[b])) {
        note(Kind::inexact);
      }
      return;
    }
    if (is_at_threshold(a_[a]) && is_at_threshold(b_[b])) {
      return;
    }
    result_.agreement += agreement_of(a_[a], b_[b]);
    if (sigmas_differ(a_[a], b_[b])) {
      note(Kind::sigma);
    } else if (standard_ == Standard::across_backends &&
               !is_same_point(a_.entries[a], b_.entries[b])) {
      ++result_.agreement.ties;
      note(Kind::tie);
    }
  }

  Kind judge_unpaired(const FourierCandidate& unpaired, const Side& own, const Side& other) const {
    if (standard_ == Standard::identical) {
      return Kind::unmatched;
    }
    if (is_at_threshold(unpaired)) {
      return Kind::at_threshold;
    }
    for (std::size_t i = 0; i < other.moved.size(); ++i) {
      const FourierCandidate& there = other[other.moved[i]];
      if (!(there.sigma < unpaired.sigma) && removes(there, unpaired) &&
          !removes(own[own.moved[i]], unpaired)) {
        return Kind::displaced;
      }
    }
    return Kind::unmatched;
  }

  Side a_;
  Side b_;
  std::vector<Index> b_by_r_;
  Standard standard_;
  double threshold_;
  ListComparison result_;
};

std::vector<ListEntry> entries_of(std::span<const FourierCandidate> candidates) {
  std::vector<ListEntry> entries;
  entries.reserve(candidates.size());
  for (const FourierCandidate& candidate : candidates) {
    entries.push_back({candidate});
  }
  return entries;
}

}  // namespace

Agreement& Agreement::operator+=(const Agreement& other) {
  pairs += other.pairs;
  ties += other.ties;
  largest_r_difference = std::max(largest_r_difference, other.largest_r_difference);
  largest_z_difference = std::max(largest_z_difference, other.largest_z_difference);
  largest_sigma_difference = std::max(largest_sigma_difference, other.largest_sigma_difference);
  gains += other.gains;
  largest_gain = std::max(largest_gain, other.largest_gain);
  gain_sum += other.gain_sum;
  return *this;
}

bool Agreement::is_lower_on_average() const {
  constexpr Index kMinPairsForMean = 5;
  return gains >= kMinPairsForMean && mean_gain() < -kBackendSigmaRatio;
}

bool Agreement::has_too_many_ties() const {
  constexpr Index kPairsPerTie = 10;
  return ties > 1 + pairs / kPairsPerTie;
}

bool Agreement::meets(Standard standard) const {
  return !has_too_many_ties() && !(standard == Standard::against_presto && is_lower_on_average());
}

bool ListComparison::meets(Standard standard) const {
  return std::ranges::none_of(discrepancies, &Discrepancy::breaks_standard) &&
         agreement.meets(standard);
}

ListComparison compare_lists(std::span<const ListEntry> a, std::span<const ListEntry> b,
                             Standard standard, double threshold) {
  return ListMatcher(a, b, standard, threshold).run();
}

ListComparison compare_lists(std::span<const FourierCandidate> a,
                             std::span<const FourierCandidate> b, Standard standard,
                             double threshold) {
  return compare_lists(entries_of(a), entries_of(b), standard, threshold);
}

}  // namespace stretto
