// The backend stage that folds a series at every trial period, and tries boxcars on each profile.
#pragma once

#include <span>

#include "stretto/backend/stage.hpp"
#include "stretto/ffa/ffa_plan.hpp"

namespace stretto {

/// The best boxcar of one cell. Ties go to the lower trial, and then to the narrower boxcar.
struct FfaPeak {
  float snr = 0.0F;
  int trial = 0;   ///< Within the cell.
  int boxcar = 0;  ///< Counted from the narrowest.
};

/// The factor on the power of a whitened spectrum's bin.
constexpr float squared_gain(Index bin, float power) {
  if (bin < FfaPlan::kLowestBin) {
    return 0.0F;
  }
  return power > FfaPlan::kMaxPower ? FfaPlan::kMaxPower / power : 1.0F;
}

class FfaFinder : public Stage {
 public:
  struct Spec {
    const FfaPlan& plan;
    Index workspace_bytes = 0;  ///< As for PeakFinder.
  };
  static constexpr bool kHasFootprint = true;

  /// Fills the N / 2 bins of `sums`, for N = plan.samples, with the spectrum of the running sum:
  /// X_k sqrt(squared_gain()) / (exp(2 pi i k / N) - 1), or 0 past the end of `spectrum`.
  virtual void integrate(DeviceRows<const Complex> spectrum, DeviceRows<Complex> sums) = 0;

  /// Searches the plan's first bands in the inverse transform of that, and fills their cells, one
  /// band after another. The S/N of a boxcar that spans the share f of a turn is its sum over
  /// sqrt(f (1 - f)).
  virtual void run(DeviceRows<const float> sums, Index bands, std::span<FfaPeak> cells) = 0;
};

}  // namespace stretto
