// Small time series on disk.
#pragma once

#include <cmath>
#include <numbers>
#include <string>
#include <vector>

#include "stretto/formats/series/inf.hpp"
#include "support/files.hpp"
#include "support/random.hpp"

namespace stretto::test {

inline constexpr double kPlainSampleTime_s = 0.001;

inline Inf plain_inf(Index samples) {
  Inf inf;
  inf.name = "plain";
  inf.samples = samples;
  inf.sample_time_s = kPlainSampleTime_s;
  inf.band = RadioBand{10.0, 1400.0, 64.0, 64, 1.0};
  return inf;
}

/// Noise of unit variance about `mean`, and a sinusoid of amplitude 0.3 if `freq_hz` is not 0.
inline std::vector<float> noisy_series(Index samples, double mean = 0.0, double freq_hz = 0.0) {
  Random random(samples);
  std::vector<float> values(samples);
  for (Index n = 0; n < samples; ++n) {
    const double turns = freq_hz * kPlainSampleTime_s * static_cast<double>(n);
    values[n] =
        static_cast<float>(mean + random.normal() + 0.3 * std::sin(2 * std::numbers::pi * turns));
  }
  return values;
}

/// Writes ROOT.dat and ROOT.inf.
inline void write_plain_series(const Path& root, const std::vector<float>& values) {
  write_floats(root.string() + ".dat", values);
  write_file(root.string() + ".inf", format_inf(plain_inf(std::ssize(values))));
}

}  // namespace stretto::test
