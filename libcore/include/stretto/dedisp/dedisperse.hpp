// The pipeline from raw data to time series. Its memory does not grow with the data's length.
#pragma once

#include <span>

#include "stretto/backend/resources.hpp"
#include "stretto/dedisp/dedispersion_plan.hpp"
#include "stretto/rfi/cleaning_plan.hpp"

namespace stretto {

class DedispersionSink {
 public:
  virtual ~DedispersionSink() = default;

  /// Receives each sample of each trial once. Several threads call it at once, in any order.
  virtual void write(Index trial, Index first_sample, std::span<const float> samples) = 0;
};

/// Dedisperses some of a plan's trials. Throws DeviceError if even one does not fit in memory.
/// Returns what cleaning removed from the blocks that were read, or zeros without cleaning.
RemovedSamples dedisperse(const Resources& resources, const DedispersionPlan& plan, Range trials,
                          const RawSource& source, DedispersionSink& sink);

/// Dedisperses into a block [trial - trials.begin][plan.output_samples()] that stays on the device.
/// The block does not count against resources.memory_bytes.
RemovedSamples dedisperse(const Resources& resources, const DedispersionPlan& plan, Range trials,
                          const RawSource& source, DeviceRows<float> block);

}  // namespace stretto
