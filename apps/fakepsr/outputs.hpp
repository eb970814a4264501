// Writes a simulation as a SIGPROC filterbank, or as a time series with its .inf.
#pragma once

#include "stretto/base/monitor.hpp"
#include "stretto/base/observation.hpp"
#include "stretto/formats/base/file.hpp"
#include "stretto/simulate/simulation.hpp"

namespace stretto {

struct SimulationOutput {
  Path path;
  std::string source_name;
  double start_mjd = 0.0;
  int threads = 1;

  Observation observation() const {
    return {"Fake", "FAKE", source_name, {}, 0.0, 0.0, Mjd::from_days(start_mjd)};
  }
};

/// `header` is the bytes that go before the samples.
void write_filterbank(const SimulationOutput& output, const std::string& header,
                      const RawSource& data, Monitor& monitor);

/// The .inf says that the series came from data of the shape `raw`, dedispersed at `dm`.
void write_series(const SimulationOutput& output, const SimulatedSeries& data, const RawShape& raw,
                  double dm, Monitor& monitor);

}  // namespace stretto
