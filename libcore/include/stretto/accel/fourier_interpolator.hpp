// Fourier interpolation: evaluates a spectrum at any (r, z, w), for refining candidates.
#pragma once

#include <array>
#include <span>

#include "stretto/backend/stage.hpp"
#include "stretto/base/rows.hpp"

namespace stretto {

inline constexpr int kInterpolationSubints = 32;
inline constexpr int kMinInterpolationBins = 128;
inline constexpr int kMaxInterpolationBins = 2048;

/// The offsets, in bins, at which the local noise is measured.
inline constexpr std::array<Range, 2> kLocalNoiseOffsets = {{{-15, -5}, {5, 15}}};
inline constexpr int kLocalNoiseCount = 20;

/// The phase in turns of a signal with w = 1, at the fraction u of the observation.
constexpr double jerk_turns(double u) {
  return u * (u - 0.5) * (u - 1.0) * (1.0 / 6.0);
}

struct RzwPoint {
  double r = 0.0;
  double z = 0.0;
  double w = 0.0;

  /// How many bins the interpolation reads: a power of two, 64 or more past the drift on each side.
  constexpr int bins() const {
    const double drift = (z < 0 ? -z : z) + (w < 0 ? -w : w) / 6.0;
    int count = kMinInterpolationBins;
    while (count < kMaxInterpolationBins && count < kMinInterpolationBins + 1.1 * drift) {
      count *= 2;
    }
    return count;
  }
  /// The first of those bins. r must not be negative.
  constexpr Index first_bin() const { return (static_cast<Index>(2.0 * r) + 1) / 2 - bins() / 2; }
};

/// Take the L = bins() values X_k from first_bin(), with bin 0 and those outside the spectrum as 0.
/// At times u_n = (n + 1/2) / L they give the time series, with the point's own phase removed:
///
///     y_n = (1 / L) sum over k of X_k exp(2 pi i [(k - r) u_n - z (u_n^2 - u_n) / 2 - w j_n])
///
/// where j_n = jerk_turns(u_n). Its sum is the amplitude at (r, z, w).
struct InterpolatedPoint {
  /// The sums of y over consecutive subints of equal length.
  std::array<Complex, kInterpolationSubints> subints{};
  /// The mean, over d in kLocalNoiseOffsets, of |sum of y_n exp(-2 pi i d u_n)|^2.
  double local_power = 0.0;
};

/// Evaluates InterpolatedPoint for any number of points.
class FourierInterpolator : public Stage {
 public:
  struct Spec {};

  virtual void run(DeviceRows<const Complex> spectrum, std::span<const RzwPoint> points,
                   std::span<InterpolatedPoint> results) = 0;
};

}  // namespace stretto
