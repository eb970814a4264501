// Timed dedispersions of simulated data. Each is checked against direct sums.
#pragma once

#include "psrbench/bench.hpp"
#include "stretto/raw/raw_source.hpp"

namespace stretto {

struct DedispersionCase {
  SampleType type = SampleType::u8;
  int channels = 0;
  double low_edge_mhz = 0.0;
  double bandwidth_mhz = 0.0;
  double sample_time_s = 0.0;
  Index samples = 0;  ///< Of output, before shrinking.
  Index trials = 0;
  double dm_step = 0.0;
  double low_dm = 0.0;
};

inline constexpr DedispersionCase kPaperCase{SampleType::u8, 1024,   417.0, 6.0,
                                             165e-6,         131072, 5120,  0.2};
inline constexpr DedispersionCase kSurveyCase{SampleType::u8, 4096,    1250.0, 300.0,
                                              64e-6,          1 << 20, 1024,   0.1};

/// From packed spectra in device memory to float series there, on one worker.
Trial dedisperse_on_device(const Bench& bench, const DedispersionCase& shape);

/// The whole pipeline, from spectra in ordinary host memory to series there.
Trial dedisperse_host_to_host(const Bench& bench, const DedispersionCase& shape);

/// The same with a mask, clipping and barycentring, of 8-bit data with bursts in them.
Trial clean_and_dedisperse(const Bench& bench, const DedispersionCase& shape);

/// The time of a plain serial loop over DM, time and channel, scaled up from a slice.
Measurement dedisperse_serially(const Bench& bench, const DedispersionCase& shape);

}  // namespace stretto
