// How the fits of a fold weigh its harmonics.
#pragma once

#include <complex>
#include <optional>
#include <span>

namespace stretto {

/// A pulse may have any shape. But a faint, narrow one is lost among the noise of its many
/// harmonics unless their phases are used too, so it is taken to be Gaussian.
class PulseShape {
 public:
  using Harmonics = std::span<const std::complex<double>>;  ///< [k - 1], whitened.

  /// Any shape.
  PulseShape() = default;
  /// Whichever suits these harmonics better.
  explicit PulseShape(Harmonics harmonics);

  /// As pulse_likelihood().
  double operator()(Harmonics harmonics) const;
  int useful_harmonics(Harmonics harmonics) const;
  /// For a single trial.
  double sigma(Harmonics harmonics) const;
  /// The Gaussian's width, as in gaussian_pulse.hpp.
  std::optional<int> width() const { return width_; }

 private:
  std::optional<int> width_;
};

}  // namespace stretto
