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
    /// Bounds all that the stage holds. It is at least the Footprint's `least`, which does not
    /// depend on it.
    Index workspace_bytes = 0;
  };
  static constexpr bool kHasFootprint = true;

  /// For one row: the best point of every peak window and stage, if it passes the stage's
  /// threshold, in any order. Of equal powers the lower half_bin is best, and then the lower
  /// z_index.
  virtual std::vector<Peak> run(DeviceRows<const Complex> spectrum) = 0;
};

/// The correlation of PeakFinder alone, with its powers kept: to look at, to test and to time.
class Correlator : public Stage {
 public:
  struct Spec {
    const TemplateBank& bank;
    Index bins;
  };

  /// Writes powers[z_index + max_z_index][bin] at half_bin = 2 * bin + parity, for one row, which
  /// is taken as it stands. `powers` has as many columns as `spectrum`.
  virtual void run(DeviceRows<const Complex> spectrum, int parity, DeviceRows<float> powers) = 0;
};

/// Unscaled inverse transforms of short rows, by the means that the backend offers for segments of
/// a correlation. Like Correlator, it is there to test and to time.
class BatchFft : public Stage {
 public:
  struct Spec {
    int length;
    Index rows;
  };

  static constexpr std::array kLengths = {1024, 4096};

  /// Both are whole allocations of the planned shape, and distinct.
  virtual void run(DeviceRows<const Complex> from, DeviceRows<Complex> to) = 0;
};

}  // namespace stretto
