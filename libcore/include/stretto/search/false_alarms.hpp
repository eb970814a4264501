// The one scale of significance that all searches share: how many candidates as strong noise alone
// would give.
#pragma once

#include <array>

namespace stretto {

/// The tests of sifting that decide how much of the noise reaches a list.
struct SiftCuts {
  double min_sigma = 4.0;
  double min_coherent_power = 100.0;  ///< With this much, one harmonic need not reach min_sigma.
  double min_harmonic_power = 8.0;    ///< Of the strongest harmonic.
  double min_period_s = 0.0005;
  double max_period_s = 15.0;
  double r_tolerance = 1.1;  ///< Frequencies less than this many bins apart are the same.
  int min_hits = 2;          ///< Trial DMs with a detection; or all of them, if there are fewer.

  // A coherent score needs no support from other DMs, and its search has its own longest period.
  double max_coherent_period_s = 1e15;
  int min_coherent_hits = 1;
};

/// A table of the number of false alarms against sigma. A look-up takes well under a microsecond.
class FalseAlarms {
 public:
  static constexpr int kNodes = 56;
  using LogCounts = std::array<double, kNodes>;

  /// The sigma of a node of the table. Nodes are 0.5 apart at low sigma, and 13% apart at high.
  static double sigma_of_node(double node);

  /// Makes a table of zero counts, to which searches can be added.
  FalseAlarms();
  /// From the natural logarithm of the count at each node.
  explicit FalseAlarms(const LogCounts& log_counts) : log_counts_(log_counts) {}

  /// Adds a search whose noise is independent, such as another range of DMs.
  FalseAlarms& operator+=(const FalseAlarms& other);

  /// The number of noise candidates with this Scores::search_sigma or more. It is at least the
  /// smallest normal double, so that a bright pulsar's does not print as 0. log10_expected() has no
  /// such floor.
  double expected(double sigma) const;
  double log10_expected(double sigma) const;

  /// The least sigma at which noise gives `count` candidates or fewer. It is rounded up to 0.01, so
  /// that it can be typed as sift's --min-search-sigma.
  double sigma_for(double count) const;

 private:
  LogCounts log_counts_;
};

}  // namespace stretto
