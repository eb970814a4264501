// Everything in a simulated filterbank but its noise.
#pragma once

#include <span>
#include <vector>

#include "simulate/simulated_transients.hpp"
#include "stretto/simulate/simulation.hpp"

namespace stretto {

/// Use it from one thread. It is quickest if the spectra come in order.
class SimulatedSignal {
 public:
  /// `simulation` must have passed check_simulation(), and must outlive this.
  SimulatedSignal(const Simulation& simulation, const RawShape& raw);
  ~SimulatedSignal();

  /// `values` is [spectrum][position], in deviations of the noise.
  void add_to(Range spectra, std::span<float> values);

 private:
  class DispersedTrain;

  int channels_;
  std::vector<DispersedTrain> trains_;
  SimulatedTransients transients_;
};

}  // namespace stretto
