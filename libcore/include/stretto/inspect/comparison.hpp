// Whether two results are "the same". docs/candidates.md states the standards.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "stretto/search/fourier_candidate.hpp"
#include "stretto/series/series_source.hpp"

namespace stretto {

/// In every comparison A is the reference, and so PRESTO's result for against_presto.
enum class Standard {
  identical,        ///< Other thread counts, memory budgets or shards.
  across_backends,  ///< CPU against GPU, one method or tuning against another.
  against_presto,
};

/// Compares two time series or packed spectra, a piece at a time.
class SampleComparison {
 public:
  explicit SampleComparison(Domain domain) : domain_(domain) {}

  /// Compares the next floats of A and B. The spans are equally long.
  void add(std::span<const float> a, std::span<const float> b);

  bool meets(Standard standard) const;

  struct Difference {
    Index position = 0;  ///< Counted in floats.
    float a = 0.0F;
    float b = 0.0F;
  };

  Index values() const { return values_; }
  /// How many floats differ in any bit.
  Index differing() const { return differing_; }
  /// The first and the largest difference. They are valid only if differing() > 0.
  const Difference& first() const { return first_; }
  const Difference& largest() const { return largest_; }

  /// Returns |B - A| / |A|, or infinity if a NaN or an infinity differs. Bin 0 of a spectrum (the
  /// mean) would dominate, so it is compared separately and the greater error is returned. PRESTO's
  /// FFT spreads that bin's rounding error over the others, so against_presto enlarges |A| to suit.
  double relative_error(Standard standard) const;
  double tolerance() const { return domain_ == Domain::time ? 1e-6 : 1e-5; }
  /// Whether the series differ in values that should be exact: sums of integer samples, or means of
  /// 2, 4 ... 64 such sums. Padding at the end is left to relative_error().
  bool integers_differ() const;

 private:
  void note_difference(const Difference& difference);

  Domain domain_;
  Index values_ = 0;
  Index differing_ = 0;
  Difference first_;
  Difference largest_;
  double squared_norm_ = 0.0;
  double squared_error_ = 0.0;
  Difference mean_;  // Bin 0 of a spectrum.
  float previous_ = 0.0F;
  Index rounded_ = 0;  // Values of A that are not exact. A run of equal values counts once.
  Index differing_exact_ = 0;
  // These two describe the run of equal values at the end of A so far.
  Index run_values_ = 0;
  Index run_differing_exact_ = 0;
};

/// A candidate of one search or of a sifted list. An unknown sigma is NaN.
struct ListEntry {
  FourierCandidate candidate;
  double dm = 0.0;
  Index hits = 0;
};

/// One disagreement between two lists.
struct Discrepancy {
  enum class Kind {
    // These break the standard.
    unmatched,  ///< The other list has nothing there.
    sigma,      ///< The same candidate, with another sigma.
    inexact,    ///< For Standard::identical: some value differs, or the order.
    // These do not.
    at_threshold,  ///< So weak that the tolerance on sigma covers its absence.
    tie,           ///< A neighbouring grid point, or another DM, of the same sigma.
    displaced,     ///< The other list removes it as a harmonic of a candidate that has moved.
  };

  Kind kind = Kind::unmatched;
  std::optional<Index> a;  ///< Indices in the lists.
  std::optional<Index> b;

  bool breaks_standard() const { return kind <= Kind::inexact; }
};

/// How closely the candidates above the threshold agree. Those of many comparisons can be added.
struct Agreement {
  Index pairs = 0;
  Index ties = 0;  ///< Among the pairs.
  double largest_r_difference = 0.0;
  double largest_z_difference = 0.0;
  double largest_sigma_difference = 0.0;
  // A gain is sigma in B / sigma in A - 1. It counts where both sigmas are known.
  Index gains = 0;
  double largest_gain = 0.0;  ///< In absolute value.
  double gain_sum = 0.0;

  Agreement& operator+=(const Agreement& other);

  double mean_gain() const { return gains > 0 ? gain_sum / static_cast<double>(gains) : 0.0; }
  /// Whether B's sigmas are lower on average, by more than two backends may differ.
  bool is_lower_on_average() const;
  /// Ties are rare. Many of them mean that one grid is shifted.
  bool has_too_many_ties() const;
  /// Applies the two tests above, which concern the whole set of candidates.
  bool meets(Standard standard) const;
};

struct ListComparison {
  std::vector<Discrepancy> discrepancies;  ///< Those of A in its order, then those of B alone.
  Agreement agreement;

  bool meets(Standard standard) const;
};

/// `threshold` is the searches' sigma threshold, or a higher one below which nothing is compared.
ListComparison compare_lists(std::span<const ListEntry> a, std::span<const ListEntry> b,
                             Standard standard, double threshold);
ListComparison compare_lists(std::span<const FourierCandidate> a,
                             std::span<const FourierCandidate> b, Standard standard,
                             double threshold);

}  // namespace stretto
