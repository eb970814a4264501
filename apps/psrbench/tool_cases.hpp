// The tools, and PRESTO's, timed as whole processes on files that fakepsr makes. Every output must
// hold the injected pulsar.
#pragma once

#include "psrbench/scratch_directory.hpp"
#include "stretto/simulate/simulation.hpp"

namespace stretto {

using Words = std::vector<std::string>;

Words operator+(Words first, const Words& second);
Words backend_options(const Bench& bench, const Resources& resources, int threads);
/// For fakepsr, with the survey's sample time.
Words simulation_options(Index samples, const std::vector<SimulatedPulsar>& pulsars);
/// A whole process is slow enough to time well in few runs.
int process_runs(const Bench& bench);

void search_many_files(const Bench& bench);
void search_one_file(const Bench& bench);
void search_on_cpu(const Bench& bench);
void dedisperse_file_on_cpu(const Bench& bench);

}  // namespace stretto
