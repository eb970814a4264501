// Writes a simulation as a SIGPROC filterbank, as PSRFITS, or as a time series with its .inf.
#pragma once

#include <optional>
#include <string>

#include "stretto/base/monitor.hpp"
#include "stretto/base/observation.hpp"
#include "stretto/formats/base/file.hpp"
#include "stretto/formats/raw/psrfits_writer.hpp"
#include "stretto/formats/raw/raw_data.hpp"
#include "stretto/simulate/simulation.hpp"

namespace stretto {

struct SimulationOutput {
  Path path;
  std::string source_name;
  double start_mjd = 0.0;
  int threads = 1;
  std::string telescope = "Fake";
  SkyPosition position = {};

  Observation observation() const {
    return {telescope,
            "FAKE",
            source_name,
            {},
            position.ra_deg,
            position.dec_deg,
            Mjd::from_days(start_mjd)};
  }
};

/// Returns a SIGPROC header with every field that the format has a key for. An instrument without a
/// SIGPROC id is omitted.
std::string format_filterbank_header(const Observation& observation, const RawShape& raw,
                                     std::optional<int> beam_number = {});

/// Returns the header for a single-file copy of `data`. The original header is reused if it
/// describes the copy correctly.
std::string format_header_of_copy(const RawData& data, const RawOverrides& overrides);

/// Writes `header` and then the samples.
void write_filterbank(const SimulationOutput& output, const std::string& header,
                      const RawSource& data, Monitor& monitor);

void write_psrfits(const SimulationOutput& output, const PsrfitsWriter& writer, Monitor& monitor);

/// Writes a .dat and its .inf, which describes data of the shape `raw` dedispersed at `dm`.
void write_series(const SimulationOutput& output, const SimulatedSeries& data, const RawShape& raw,
                  double dm, Monitor& monitor);

}  // namespace stretto
