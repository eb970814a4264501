// Timed searches of simulated series. Each must find what was injected, or match direct sums.
#pragma once

#include "psrbench/bench.hpp"
#include "stretto/accel/accel_plan.hpp"
#include "stretto/search/fourier_candidate.hpp"
#include "stretto/simulate/simulation.hpp"

namespace stretto {

inline constexpr Index kSurveySamples = Index{1} << 23;
inline constexpr double kSurveySampleTime_s = 64e-6;

/// A time series at kSurveySampleTime_s.
std::vector<float> simulate_series(Index length, const Simulation& simulation, int threads);

struct SearchCase {
  Index samples = kSurveySamples;  ///< Before --shrink.
  int zmax = 200;
  int wmax = 0;
  int resample_steps = 0;  ///< If not 0, resample with this many trials on each side of 0.
  bool orbits = false;     ///< Resample for a bank of 65 orbits.
  int harmonics = 8;
  bool crowded = false;  ///< Simulate a bright pulsar and interference, not one faint pulsar.
  bool corners = true;   ///< Add two high-frequency signals at opposite limits of z and w.
};

/// The search settings and the simulated signals of a SearchCase.
struct SearchInput {
  SearchInput(const Bench& bench, const SearchCase& shape);

  double duration_s() const { return static_cast<double>(samples) * kSurveySampleTime_s; }
  /// Throws WrongResult unless every required pulsar is among the candidates.
  void check(std::span<const FourierCandidate> candidates) const;

  Index samples;
  AccelSettings settings;
  Simulation simulation;
  Index required_pulsars = 0;  ///< The first this many must be found; the rest are interference.
};

/// Times the search from a spectrum in device memory to its list of peaks.
PreparedCase find_peaks_on_device(const Bench& bench, const SearchCase& shape);

/// Times the same search by resampling, and reports the time for each acceleration or orbit.
PreparedCase resample_on_device(const Bench& bench, const SearchCase& shape);

/// Times each step from a time series in device memory to refined candidates.
PreparedCase search_on_device(const Bench& bench, const SearchCase& shape);

/// Times the calculation of the float plane of powers at whole bins, which stays on the device.
PreparedCase correlate_on_device(const Bench& bench, int zmax);

}  // namespace stretto
