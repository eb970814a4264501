#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

#include "stretto/comparison.hpp"
#include "stretto/error.hpp"

namespace stretto {
namespace {

/// From here on every float is whole, so being whole says nothing of the samples.
constexpr float kLargestTellingInteger = 0x1p23F;

bool is_integer(float value) {
  return std::abs(value) < kLargestTellingInteger &&
         value == static_cast<float>(static_cast<std::int32_t>(value));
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
    fractions_ += !is_integer(a[i]) && a[i] != previous_ ? 1 : 0;
    previous_ = a[i];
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
  if (difference.a != difference.b && is_integer(difference.a) && is_integer(difference.b)) {
    ++differing_integers_;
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
  return domain_ == Domain::time && differing_integers_ > 0 &&
         fractions_ <= 1 + values_ / kValuesPerFraction;
}

bool SampleComparison::meets(Standard standard) const {
  return standard == Standard::identical
             ? differing_ == 0
             : relative_error(standard) < tolerance() && !integers_differ();
}

}  // namespace stretto
