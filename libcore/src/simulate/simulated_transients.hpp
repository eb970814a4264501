// The parts of a simulation that are not pulsars: single pulses, bad bands and baseline drift.
#pragma once

#include <span>
#include <vector>

#include "stretto/simulate/simulation.hpp"

namespace stretto {

/// [position]: how far each channel lags the highest.
std::vector<double> position_delays_s(const RawShape& raw, double dm);

/// Throws UsageError unless they are all valid for data of this shape.
void check_transients(const Simulation& simulation, const RawShape& raw);

class SimulatedTransients {
 public:
  /// Each `item` has a drift of its own. `simulation` must outlive this.
  SimulatedTransients(const Simulation& simulation, const RawShape& raw, Index item);

  /// `values` is [spectrum][position], in deviations of the noise.
  void add_to(Range spectra, std::span<float> values) const;

 private:
  struct PulsePlace {
    Range spectra;
    Range positions;
  };

  double time_s(Index spectrum) const {
    return (static_cast<double>(spectrum) + 0.5) * sample_time_s_;
  }

  double deviation_s(const SimulatedPulse& pulse) const;
  /// The spectra within six deviations of the pulse's peak in one channel.
  Range reach(const SimulatedPulse& pulse, double peak_s) const;
  void add_pulse(const SimulatedPulse& pulse, Range positions, Range spectra,
                 std::span<float> values) const;
  void add_bad_band(Index band, Range spectra, std::span<float> values) const;
  void add_drift(Range spectra, std::span<float> values) const;

  const Simulation& simulation_;
  Index item_;
  int channels_;
  double sample_time_s_;
  std::vector<double> delays_s_per_dm_;  // [position]
  std::vector<Range> band_positions_;    // [band]
  std::vector<PulsePlace> pulse_places_;
};

}  // namespace stretto
