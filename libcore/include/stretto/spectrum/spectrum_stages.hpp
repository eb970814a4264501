// The backend stages that make a spectrum and whiten it.
#pragma once

#include "stretto/backend/stage.hpp"
#include "stretto/base/rows.hpp"
#include "stretto/spectrum/whitening_plan.hpp"

namespace stretto {

/// Transforms rows of an even number N of floats, in place. A spectrum is N / 2 complex values,
/// X_k = sum of x_n exp(-2 pi i k n / N), with the real X_(N/2) as the imaginary part of X_0.
/// The mean is subtracted first and restored in bin 0, so that its rounding reaches no other bin.
class RealFft : public Stage {
 public:
  struct Spec {
    Index samples;
  };
  static constexpr bool kHasFootprint = true;

  virtual void forward(DeviceRows<float> rows) = 0;
  /// Divides by N, and so undoes forward().
  virtual void inverse(DeviceRows<float> rows) = 0;
};

/// Divides each bin, in place, by the root of its whitening_line(), or zeroes it if that is not
/// positive. Bin 0 becomes 1.
class Whitener : public Stage {
 public:
  using Spec = WhiteningPlan;

  virtual void run(DeviceRows<Complex> spectra) = 0;
};

}  // namespace stretto
