// Timed dedispersions of simulated data. Each is checked against direct sums.
#pragma once

#include "psrbench/bench.hpp"
#include "stretto/raw/raw_source.hpp"

namespace stretto {

/// The defaults describe a survey at 1400 MHz.
struct DedispersionCase {
  SampleType type = SampleType::u8;
  int channels = 4096;
  double low_edge_mhz = 1250.0;
  double bandwidth_mhz = 300.0;
  double sample_time_s = 64e-6;
  Index samples = 1 << 20;  ///< Output samples, before --shrink.
  Index trials = 1024;
  double dm_step = 0.1;
  double low_dm = 0.0;
};

inline constexpr DedispersionCase kPaperCase{SampleType::u8, 1024,   417.0, 6.0,
                                             165e-6,         131072, 5120,  0.2};
inline constexpr DedispersionCase kSurveyCase;

/// Times one worker, with both the packed spectra and the float series in device memory.
PreparedCase dedisperse_on_device(const Bench& bench, const DedispersionCase& shape);

/// Times the whole pipeline, with both the spectra and the series in pageable host memory.
PreparedCase dedisperse_host_to_host(const Bench& bench, const DedispersionCase& shape);

/// Times the whole pipeline with a mask, clipping and barycentring, on 8-bit data that contain
/// bursts.
PreparedCase clean_and_dedisperse(const Bench& bench, const DedispersionCase& shape);

/// Times a plain serial loop over DM, time and channel on a slice of the data, and scales the time
/// up to the whole.
Measurement dedisperse_serially(const Bench& bench, const DedispersionCase& shape);

}  // namespace stretto
