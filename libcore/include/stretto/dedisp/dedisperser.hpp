// The backend stage that dedisperses.
#pragma once

#include <cstddef>

#include "stretto/backend/stage.hpp"
#include "stretto/base/rows.hpp"
#include "stretto/dedisp/delay_patterns.hpp"

namespace stretto {

/// Evaluates a DedispersionPlan for the trials of one DelayPatterns. Samples are counted after
/// downsampling. It buffers the last `chunk_samples + sweep` samples that were loaded.
class Dedisperser : public Stage {
 public:
  struct Spec {
    const DedispersionPlan& plan;
    const DelayPatterns& patterns;
    Index chunk_samples;
  };
  static constexpr bool kHasFootprint = true;

  /// Loads samples from `first_sample` on. `spectra` is [downsample * samples][spectrum_bytes], and
  /// contiguous. Unless they follow on from the previous call's, the buffer is emptied first.
  virtual void load(Index first_sample, DeviceRows<const std::byte> spectra) = 0;

  /// Writes series[trial][t] for at most `chunk_samples` samples from `first_sample`. They, and the
  /// `sweep` samples after them, must be in the buffer.
  virtual void run(Index first_sample, DeviceRows<float> series) = 0;
};

}  // namespace stretto
