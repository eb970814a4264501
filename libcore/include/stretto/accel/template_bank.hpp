// The matched filters of the acceleration search (Ransom, Eikenberry and Middleditch 2002) and of
// the jerk search (Andersen and Ransom 2018).
//
// With u = t / T, a signal's phase in turns is
//
//     r u + z (u^2 - u) / 2 + w (u^3 / 6 - u^2 / 4 + u / 12)
//
// r is its mean frequency in bins, z the bins by which it drifts, and w the change in z. The grid
// steps by 1/2 in r, by 2 in z and by 20 in w, and a point is named by its half_bin = 2 r, its
// z_index = z / 2 and its w_index = w / 20. The points of one w_index are a layer.
#pragma once

#include <span>
#include <vector>

#include "stretto/base/types.hpp"

namespace stretto {

inline constexpr int kWStep = 20;

/// How many bins a template reaches on each side: 16 + floor(1.1 (|z| / 2 + |w| / 12)).
constexpr int template_half_width(int z_index, int w_index = 0) {
  return 16 +
         (11 * (z_index < 0 ? -z_index : z_index) + 55 * (w_index < 0 ? -w_index : w_index) / 3) /
             10;
}

/// The amplitude at a grid point, with bins outside the spectrum taken as 0, is the sum over t of
///
///     taps(z_index, half_bin % 2, w_index)[t] * spectrum[first_tap_bin(...) + t]
constexpr Index first_tap_bin(Index half_bin, int z_index, int w_index = 0) {
  return (half_bin + 1) / 2 - template_half_width(z_index, w_index);
}

class TemplateBank {
 public:
  TemplateBank(int max_z_index, int max_w_index, int threads);

  int max_z_index() const { return max_z_index_; }
  int max_w_index() const { return max_w_index_; }

  /// 2 * template_half_width() values. `parity` is 0 for whole bins and 1 for half bins.
  std::span<const Complex> taps(int z_index, int parity, int w_index = 0) const {
    const Index width = 2 * Index{template_half_width(z_index, w_index)};
    return std::span(taps_).subspan(start_of(z_index, w_index) + parity * width, width);
  }

  /// The whole table, for a backend to copy. Each template has parity 0 and then parity 1.
  std::span<const Complex> all_taps() const { return taps_; }
  /// [w_index + max_w_index()][z_index + max_z_index()]: where in all_taps() a template begins.
  std::span<const Index> starts() const { return starts_; }

 private:
  Index start_of(int z_index, int w_index) const {
    return starts_[(w_index + max_w_index_) * (2 * max_z_index_ + 1) + z_index + max_z_index_];
  }

  void fill_plain_layer(int threads);
  void fill_jerk_layers(int w_index, int threads);

  int max_z_index_;
  int max_w_index_;
  std::vector<Complex> taps_;
  std::vector<Index> starts_;
};

}  // namespace stretto
