// The arguments with which psrbench runs the other tools.
#pragma once

#include <string>
#include <vector>

#include "psrbench/bench.hpp"
#include "stretto/simulate/simulation.hpp"

namespace stretto {

using Words = std::vector<std::string>;

Words operator+(Words first, const Words& second);

Words backend_options(const Bench& bench, const Resources& resources, int threads);
/// The same for a tool that searches, with the method of correlation.
Words search_backend_options(const Bench& bench, const Resources& resources, int threads);

/// fakepsr's options for these pulsars.
Words simulation_options(Index samples, double sample_time_s,
                         const std::vector<SimulatedPulsar>& pulsars);

}  // namespace stretto
