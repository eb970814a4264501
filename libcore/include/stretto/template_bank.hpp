// The matched filters of the acceleration search (Ransom, Eikenberry and Middleditch 2002).
//
// With u = t / T, a signal's phase in turns is r u + z (u^2 - u) / 2: r is its mean frequency in
// bins and z the bins by which it drifts. The grid steps by 1/2 in r and by 2 in z, and a point is
// named by its half_bin = 2 r and its z_index = z / 2.
#pragma once

#include <span>
#include <vector>

#include "stretto/types.hpp"

namespace stretto {

/// How many bins a template reaches on each side: 16 + floor(1.1 |z| / 2).
constexpr int template_half_width(int z_index) {
  return 16 + 11 * (z_index < 0 ? -z_index : z_index) / 10;
}

/// The amplitude at a grid point, with bins outside the spectrum taken as 0, is
///
///     sum over t of taps(z_index, half_bin % 2)[t] * spectrum[first_tap_bin(half_bin, z_index) +
///     t]
constexpr Index first_tap_bin(Index half_bin, int z_index) {
  return (half_bin + 1) / 2 - template_half_width(z_index);
}

class TemplateBank {
 public:
  TemplateBank(int max_z_index, int threads);

  int max_z_index() const { return max_z_index_; }

  /// 2 * template_half_width(z_index) values. `parity` is 0 for whole bins and 1 for half bins.
  std::span<const Complex> taps(int z_index, int parity) const {
    const Index width = 2 * Index{template_half_width(z_index)};
    return std::span(taps_).subspan(starts_[z_index + max_z_index_] + parity * width, width);
  }

  /// The whole table, for a backend to copy: for each z_index from the lowest, both parities.
  std::span<const Complex> all_taps() const { return taps_; }
  /// [z_index + max_z_index()]: where in all_taps() that z_index begins.
  std::span<const Index> starts() const { return starts_; }

 private:
  int max_z_index_;
  std::vector<Complex> taps_;
  std::vector<Index> starts_;
};

}  // namespace stretto
