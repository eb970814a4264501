// The backend stage of the search for single pulses.
#pragma once

#include <functional>
#include <span>

#include "stretto/backend/stage.hpp"
#include "stretto/base/rows.hpp"
#include "stretto/single_pulse/pulse_plan.hpp"

namespace stretto {

/// A block's baseline is level + slope * PulseBlock::time_of(sample).
struct BlockFit {
  double level = 0.0;
  float slope = 0.0F;
  float deviation = 0.0F;  ///< The noise about the baseline. With 0, the block counts as zeros.
};

/// Subtracts a baseline in single precision. The level is split in two floats to keep its accuracy.
class Detrender {
 public:
  constexpr explicit Detrender(const BlockFit& fit)
      : coarse_(static_cast<float>(fit.level)),
        fine_(static_cast<float>(fit.level - coarse_)),
        slope_(fit.slope) {}

  constexpr float operator()(float value, float time) const {
    return (value - coarse_) - (fine_ + slope_ * time);
  }

 private:
  float coarse_;
  float fine_;
  float slope_;
};

struct PartMoments {
  double mean = 0.0;
  double variance = 0.0;  ///< With n - 1 as divisor.
};

/// A boxcar whose S/N exceeds the threshold. It adds `width` samples from sample - width / 2 on.
struct Crossing {
  Index sample = 0;
  int width = 0;
  float snr = 0.0F;
};

/// The operations of the search that touch every sample. The caller makes the decisions. `series`
/// is one row of plan.samples, and spans are in host memory.
class PulseFinder : public Stage {
 public:
  using Spec = PulsePlan;
  static constexpr bool kHasFootprint = true;

  /// Restores the deviation of normal noise that has lost 2.5% at each end.
  static constexpr double kTrimCorrection = 1.148;
  /// Normalised samples saturate at this many deviations, which keeps every sum finite.
  static constexpr float kLoudestSample = 0x1p30F;
  static constexpr Index kMaxBlocksInParts = 512;

  using CrossingHandler = std::function<void(std::span<const Crossing>)>;

  explicit PulseFinder(const PulsePlan& plan) : plan_(plan) {}

  /// Writes fits[block] from the block's window. The baseline is the least-squares line, or the
  /// upper median with subtract_median. The deviation is kTrimCorrection times the trimmed rms.
  virtual void fit_blocks(DeviceRows<const float> series, std::span<BlockFit> fits) = 0;

  /// Writes moments[i][part] for each of `blocks`, whose parts have at least two samples.
  virtual void measure_parts(DeviceRows<const float> series, std::span<const Index> blocks,
                             std::span<PartMoments> moments) = 0;

  /// Normalises the blocks by `fits`, with zeros outside them, and passes every crossing to
  /// `handle` in batches of bounded size. A boxcar's S/N is its sum over the square root of its
  /// width. Crossings of one width come in order of sample, which may lie just outside the series.
  virtual void find(DeviceRows<const float> series, std::span<const BlockFit> fits,
                    const CrossingHandler& handle) = 0;

  /// Writes the mean of each whole run of kRungSamples samples, for the next rung.
  virtual void average_runs(DeviceRows<const float> series, DeviceRows<float> means) = 0;

  /// The one mean, alike on every backend.
  static constexpr float mean_of_run(const float* first) {
    double sum = 0.0;
    for (int i = 0; i < kRungSamples; ++i) {
      sum += first[i];
    }
    return static_cast<float>(sum * (1.0 / kRungSamples));
  }

 protected:
  const PulsePlan& plan() const { return plan_; }

  void require_fits(DeviceRows<const float> series, std::size_t fits) const {
    require_series(series);
    require(fits == plan_.blocks.size() && fits > 0, "there are blocks, and each has a fit");
  }
  void require_means(DeviceRows<const float> series, DeviceRows<float> means) const {
    require_series(series);
    require(means.rows() == 1 && means.columns() == plan_.samples / kRungSamples,
            "each run has its mean");
  }
  void require_parts(DeviceRows<const float> series, std::span<const Index> blocks,
                     std::size_t moments) const {
    require_series(series);
    require(!blocks.empty() && std::ssize(blocks) <= kMaxBlocksInParts &&
                moments == blocks.size() * PulseBlock::kParts,
            "each part of a few blocks has its moments");
  }

 private:
  void require_series(DeviceRows<const float> series) const {
    require(series.rows() == 1 && series.columns() == plan_.samples, "the series fits the plan");
  }

  const PulsePlan& plan_;
};

}  // namespace stretto
