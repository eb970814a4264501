// The backend stage that dedisperses.
#pragma once

#include <cstddef>

#include "stretto/backend/stage.hpp"
#include "stretto/base/rows.hpp"
#include "stretto/dedisp/delay_patterns.hpp"

namespace stretto {

/// Evaluates a DedispersionPlan for the trials of one DelayPatterns. Samples are counted after
/// downsampling. It remembers the last `chunk_samples + sweep` samples that it was given.
class Dedisperser : public Stage {
 public:
  struct Spec {
    const DedispersionPlan& plan;
    const DelayPatterns& patterns;
    Index chunk_samples;
  };
  static constexpr bool kHasFootprint = true;

  /// Takes samples from `first_sample` on: `spectra` is [downsample * samples][spectrum_bytes],
  /// with adjacent rows. Each call carries on where the last ended, or else starts afresh.
  virtual void load(Index first_sample, DeviceRows<const std::byte> spectra) = 0;

  /// Writes series[trial][t] for at most `chunk_samples` samples from `first_sample`. They, and
  /// the `sweep` samples after them, must be among those remembered.
  virtual void run(Index first_sample, DeviceRows<float> series) = 0;
};

}  // namespace stretto
