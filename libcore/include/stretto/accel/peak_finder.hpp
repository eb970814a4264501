// The backend stages that correlate a spectrum with templates and find its peaks.
#pragma once

#include <array>
#include <vector>

#include "stretto/accel/accel_plan.hpp"
#include "stretto/accel/peak.hpp"
#include "stretto/backend/stage.hpp"
#include "stretto/base/rows.hpp"

namespace stretto {

/// Evaluates an AccelPlan: normalisation, correlation, harmonic sums and thresholds.
class PeakFinder : public Stage {
 public:
  struct Spec {
    const AccelPlan& plan;
    /// The most memory that the stage may hold. It is at least the Footprint's `least`, which does
    /// not depend on it.
    Index workspace_bytes = 0;
  };
  static constexpr bool kHasFootprint = true;

  /// Searches one row. Returns, in any order, the best point of each peak window and level that
  /// passes the level's threshold. Ties in power go to the lower half_bin, then the lower z_index.
  virtual std::vector<Peak> run(DeviceRows<const Complex> spectrum) = 0;
};

/// PeakFinder's correlation alone. It returns the powers, for inspection, tests and timing.
class Correlator : public Stage {
 public:
  struct Spec {
    const TemplateBank& bank;
    Index bins;
  };

  /// Writes powers[z_index + max_z_index][bin] at half_bin = 2 * bin + parity. `spectrum` is one
  /// row, and is not normalised first. `powers` has as many columns as `spectrum`.
  virtual void run(DeviceRows<const Complex> spectrum, int parity, DeviceRows<float> powers) = 0;
};

/// Unscaled inverse FFTs of short rows, done as the backend offers for the segments of a
/// correlation. Like Correlator, it exists for tests and timing.
class BatchFft : public Stage {
 public:
  struct Spec {
    int length;
    Index rows;
  };

  static constexpr std::array kLengths = {1024, 4096};

  /// `from` and `to` are separate, whole allocations of the shape in the Spec.
  virtual void run(DeviceRows<const Complex> from, DeviceRows<Complex> to) = 0;
};

}  // namespace stretto
