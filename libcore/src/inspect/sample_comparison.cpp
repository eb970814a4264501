#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

#include "stretto/base/error.hpp"
#include "stretto/inspect/comparison.hpp"

namespace stretto {
namespace {

/// Every float from 2^23 up is an integer, so such a value need not be an exact sum.
constexpr float kMaxFractionalFloat = 0x1p23F;
constexpr float kMaxSumsAveraged = 64.0F;

/// Whether a value is a multiple of 1/64 whose last bit is 0. At most half of all rounded values
/// pass this test.
bool is_exact(float value) {
  const float steps = value * kMaxSumsAveraged;
  return std::abs(value) < kMaxFractionalFloat && std::bit_cast<std::uint32_t>(value) % 2 == 0 &&
         steps == static_cast<float>(static_cast<std::int32_t>(steps));
}

double size_of(const SampleComparison::Difference& difference) {
  const double size = std::abs(double{difference.b} - difference.a);
  return std::isnan(size) ? std::numeric_limits<double>::infinity() : size;
}

double relative(double error, double scale) {
  return error == 0.0 || std::isinf(error) ? error : error / scale;
}

}  // namespace

void SampleComparison::add(std::span<const float> a, std::span<const float> b) {
  require(a.size() == b.size(), "the pieces compared are equally long");
  for (std::size_t i = 0; i < a.size(); ++i, ++values_) {
    const bool is_mean = domain_ == Domain::frequency && values_ == 0;
    if (is_mean) {
      mean_ = {0, a[i], a[i]};
    } else if (std::isfinite(a[i])) {
      squared_norm_ += double{a[i]} * a[i];
    }
    if (a[i] != previous_) {
      rounded_ += is_exact(a[i]) ? 0 : 1;
      run_values_ = run_differing_exact_ = 0;
      previous_ = a[i];
    }
    ++run_values_;
    if (std::bit_cast<std::uint32_t>(a[i]) == std::bit_cast<std::uint32_t>(b[i])) {
      continue;
    }
    const Difference difference = {values_, a[i], b[i]};
    note_difference(difference);
    if (is_mean) {
      mean_ = difference;
    } else {
      squared_error_ += size_of(difference) * size_of(difference);
    }
  }
}

void SampleComparison::note_difference(const Difference& difference) {
  if (differing_++ == 0) {
    first_ = largest_ = difference;
  } else if (size_of(difference) > size_of(largest_)) {
    largest_ = difference;
  }
  if (difference.a != difference.b && is_exact(difference.a) && is_exact(difference.b)) {
    ++differing_exact_;
    ++run_differing_exact_;
  }
}

double SampleComparison::relative_error(Standard standard) const {
  const double rounding = standard == Standard::against_presto && std::isfinite(mean_.a)
                              ? std::numeric_limits<float>::epsilon() * double{mean_.a}
                              : 0.0;
  const double norm = std::hypot(std::sqrt(squared_norm_), rounding / tolerance());
  const bool mean_differs = differing_ > 0 && first_.position == 0 && domain_ == Domain::frequency;
  const double mean_error = mean_differs ? size_of(mean_) : 0.0;
  return std::max(relative(std::sqrt(squared_error_), norm),
                  relative(mean_error, std::hypot(norm, mean_.a)));
}

bool SampleComparison::integers_differ() const {
  // Padding and filled gaps bring a few fractions into a series of integers.
  constexpr Index kValuesPerFraction = 100;
  const bool padding_differs = run_values_ > 1 && run_differing_exact_ == run_values_;
  return domain_ == Domain::time && differing_exact_ > (padding_differs ? run_values_ : 0) &&
         rounded_ <= 1 + values_ / kValuesPerFraction;
}

bool SampleComparison::meets(Standard standard) const {
  return standard == Standard::identical
             ? differing_ == 0
             : relative_error(standard) < tolerance() && !integers_differ();
}

}  // namespace stretto
