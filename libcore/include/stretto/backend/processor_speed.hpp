// Rough rates for estimating the time of a search, from the measurements in docs/performance.md.
#pragma once

namespace stretto {

struct ProcessorSpeed {
  double raw_bytes_s = 0.0;  ///< From the page cache; a disk is slower.
  double additions_s = 0.0;  ///< Of one channel's sample to one trial's.
  double samples_s = 0.0;    ///< Through a search with one template.
  double powers_s = 0.0;     ///< Samples times templates, with 8 harmonics.
};

/// An H100.
ProcessorSpeed gpu_speed();
ProcessorSpeed cpu_speed(int threads);

}  // namespace stretto
