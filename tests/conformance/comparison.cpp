#include "conformance/comparison.hpp"

#include <algorithm>

#include "conformance/harness.hpp"

namespace stretto::test {
namespace {

constexpr std::size_t kEntriesShown = 6;

std::string to_text(reference::Complex value) {
  return value.imag() == 0.0 ? fmt::format("{:.9g}", value.real())
                             : fmt::format("({:.9g}, {:.9g})", value.real(), value.imag());
}

Range widened(Range range, Index index) {
  return range.empty() ? Range{index, index + 1}
                       : Range{std::min(range.begin, index), std::max(range.end, index + 1)};
}

template <class T>
void check_identical_values(const std::string& what, std::span<const T> got,
                            std::span<const T> expected, Index columns) {
  require(got.size() == expected.size(), "the results differ in size");
  Comparison comparison(what + ", which must be identical", "row", "column");
  for (Index i = 0; i < std::ssize(got); ++i) {
    comparison.add(i / columns, i % columns, got[i], expected[i], 0.0);
  }
  comparison.check();
}

}  // namespace

void Comparison::add(Index row, Index column, reference::Complex got, reference::Complex expected,
                     double tolerance) {
  const double square = std::norm(got - expected);
  ++compared_;
  error_squares_ += square;
  expected_squares_ += std::norm(expected);
  if (square <= tolerance * tolerance) {
    return;
  }
  const Entry entry = {row, column, got, expected, tolerance};
  ++differing_;
  rows_ = widened(rows_, row);
  columns_ = widened(columns_, column);
  if (first_.size() < kEntriesShown) {
    first_.push_back(entry);
  }
  if (!std::isfinite(square)) {
    ++not_finite_;
  } else if (square > worst_error_) {
    worst_error_ = square;
    worst_ = entry;
  }
}

std::string Comparison::describe(const Entry& entry) const {
  return fmt::format("{} {}, {} {}: got {}, expected {} (off by {:.3g}, allowed {:.3g})", row_name_,
                     entry.row, column_name_, entry.column, to_text(entry.got),
                     to_text(entry.expected), std::abs(entry.got - entry.expected),
                     entry.tolerance);
}

void Comparison::check() const {
  std::string report =
      fmt::format("{}: {} of {} values differ ({} not finite), within {} {}..{} and {} {}..{}",
                  what_, differing_, compared_, not_finite_, row_name_, rows_.begin, rows_.end - 1,
                  column_name_, columns_.begin, columns_.end - 1);
  for (const Entry& entry : first_) {
    report += "\n    " + describe(entry);
  }
  if (worst_error_ > 0.0) {
    report += "\n    the worst is " + describe(worst_);
  }
  const bool agrees = compared_ > 0 && differing_ == 0;
  CHECK_MESSAGE(agrees, report);
}

void Comparison::check_l2(double limit) const {
  check();
  if (differing_ == 0 && error_squares_ > 0.0) {
    const double relative_l2_error = std::sqrt(error_squares_ / expected_squares_);
    CHECK_MESSAGE(relative_l2_error < limit, what_);
  }
}

void check_identical(const std::string& what, std::span<const float> got,
                     std::span<const float> expected, Index columns) {
  check_identical_values(what, got, expected, columns);
}

void check_identical(const std::string& what, std::span<const Complex> got,
                     std::span<const Complex> expected, Index columns) {
  check_identical_values(what, got, expected, columns);
}

std::vector<Complex> round_to_single(reference::Spectrum& spectrum) {
  std::vector<Complex> rounded(spectrum.begin(), spectrum.end());
  spectrum.assign(rounded.begin(), rounded.end());
  return rounded;
}

}  // namespace stretto::test
