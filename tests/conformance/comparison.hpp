// Comparisons of whole arrays that fail once, and say how much differed and where.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "reference/base/types.hpp"
#include "stretto/base/types.hpp"

namespace stretto::test {

class Comparison {
 public:
  /// The arguments name the result and its two axes in the failure report.
  Comparison(std::string what, std::string row_name, std::string column_name)
      : what_(std::move(what)),
        row_name_(std::move(row_name)),
        column_name_(std::move(column_name)) {}

  /// NaN is never within tolerance.
  void add(Index row, Index column, reference::Complex got, reference::Complex expected,
           double tolerance);

  /// Fails the test case if anything differed, or if nothing was compared.
  void check() const;
  /// Like check(), but also fails if the relative L2 error of all the values reaches `limit`.
  void check_l2(double limit) const;

 private:
  struct Entry {
    Index row = 0;
    Index column = 0;
    reference::Complex got;
    reference::Complex expected;
    double tolerance = 0.0;
  };

  std::string describe(const Entry& entry) const;

  std::string what_;
  std::string row_name_;
  std::string column_name_;
  Index compared_ = 0;
  Index differing_ = 0;
  Index not_finite_ = 0;
  Range rows_;  // The bounding box of the values that differ.
  Range columns_;
  std::vector<Entry> first_;
  Entry worst_;
  double worst_error_ = 0.0;
  double error_squares_ = 0.0;
  double expected_squares_ = 0.0;
};

/// Checks that two arrays, each with rows of `columns` values, are identical.
void check_identical(const std::string& what, std::span<const float> got,
                     std::span<const float> expected, Index columns);
void check_identical(const std::string& what, std::span<const Complex> got,
                     std::span<const Complex> expected, Index columns);

/// Rounds a spectrum to single precision, in place, so that both sides are given the same numbers.
std::vector<Complex> round_to_single(reference::Spectrum& spectrum);

}  // namespace stretto::test
