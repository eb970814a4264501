// The few types and integer functions that every part of Stretto uses.
#pragma once

#include <complex>
#include <cstdint>

namespace stretto {

/// A count of, or a position among, samples, bins, trials or bytes.
using Index = std::int64_t;

using Complex = std::complex<float>;

inline constexpr Index kMebibyte = Index{1} << 20;
inline constexpr Index kGibibyte = Index{1} << 30;

/// sizeof, as an Index.
template <class T>
inline constexpr Index kBytes = sizeof(T);

/// The indices begin, begin + 1, ..., end - 1.
struct Range {
  Index begin = 0;
  Index end = 0;

  constexpr Index size() const { return end - begin; }
  constexpr bool empty() const { return end <= begin; }
  constexpr bool contains(Index index) const { return begin <= index && index < end; }
  friend constexpr bool operator==(const Range&, const Range&) = default;
};

/// The indices in both ranges; empty() if there are none.
constexpr Range intersect(Range a, Range b) {
  return {a.begin > b.begin ? a.begin : b.begin, a.end < b.end ? a.end : b.end};
}

/// For value >= 0 and divisor > 0.
constexpr Index ceil_div(Index value, Index divisor) {
  return (value + divisor - 1) / divisor;
}

/// For value >= 0 and multiple > 0.
constexpr Index round_up(Index value, Index multiple) {
  return ceil_div(value, multiple) * multiple;
}

}  // namespace stretto
