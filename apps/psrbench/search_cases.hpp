// Timed searches of simulated series. Each must find what was injected, or match direct sums.
#pragma once

#include "psrbench/bench.hpp"
#include "stretto/accel/accel_plan.hpp"
#include "stretto/search/fourier_candidate.hpp"
#include "stretto/simulate/simulation.hpp"

namespace stretto {

inline constexpr Index kSurveySamples = Index{1} << 23;
inline constexpr double kSurveySampleTime_s = 64e-6;

struct SearchCase {
  Index samples = kSurveySamples;  ///< Before shrinking.
  int zmax = 200;
  int wmax = 0;
  int resample_steps = 0;  ///< If not 0, the search resamples, out to this trial on both sides.
  int harmonics = 8;
  bool crowded = false;  ///< A bright pulsar and interference, instead of one faint pulsar.
  bool corners = true;   ///< Two more signals, near the highest frequency at both ends of z and w.
};

/// A case's data.
struct SearchInput {
  SearchInput(const Bench& bench, const SearchCase& shape);

  double duration_s() const { return static_cast<double>(samples) * kSurveySampleTime_s; }
  SimulatedSeries series(Index items = 1) const;
  /// Throws WrongResult unless each pulsar sought is among the candidates.
  void check(std::span<const FourierCandidate> candidates) const;

  Index samples;
  AccelSettings settings;
  Simulation simulation;
  Index sought = 0;  ///< The first pulsars; the rest are interference.
};

/// From a spectrum in device memory to its list of peaks.
Trial find_peaks_on_device(const Bench& bench, const SearchCase& shape);

/// The same by resampling, with the time of the whole shared among the trials.
Trial resample_on_device(const Bench& bench, const SearchCase& shape);

/// From a series in device memory to refined candidates, stage by stage.
Trial search_on_device(const Bench& bench, const SearchCase& shape);

/// The float plane of powers at whole bins, left on the device.
Trial correlate_on_device(const Bench& bench, int zmax);

}  // namespace stretto
