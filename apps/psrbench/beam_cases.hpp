// Times psrsearch from start to exit, on beams that fakepsr makes. Every injected pulsar must be
// listed.
#pragma once

#include <array>

#include "psrbench/bench.hpp"

namespace stretto {

/// An SKA beam without interference: the periodicity search alone, and with each further step. The
/// input takes 32 GiB in the scratch folder.
void search_whole_beam(const Bench& bench);

/// How a real survey records a beam.
struct Survey {
  const char* name;
  const char* summary;
  const char* file;
  const char* format;  ///< fakepsr's options for the samples.
  int channels;
  double low_mhz;
  double high_mhz;
  double sample_time_s;
  double duration_s;
  bool is_cluster = false;  ///< The pulsars share a known DM, and only DMs near it are searched.
};

inline constexpr std::array<Survey, 4> kSurveys = {{
    {"htru", "540 s of 1024 2-bit channels at 1382 MHz, in SIGPROC", "beam.fil", "-nbits 2", 1024,
     1182.0, 1582.0, 64e-6, 540.0},
    {"gbncc", "120 s of 4096 channels at 350 MHz, in scaled PSRFITS", "beam.fits",
     "-rolloff 10 -scaled", 4096, 300.0, 400.0, 81.92e-6, 120.0},
    {"fast", "300 s of 2048 channels at 1250 MHz, in PSRFITS with two polarisations", "beam.fits",
     "-rolloff 10 -npol 2", 2048, 1000.0, 1500.0, 49.152e-6, 300.0},
    {"cluster", "2 h of 256 channels at 1284 MHz, at the 100 DMs of a globular cluster", "beam.fil",
     "-rolloff 10", 256, 856.0, 1712.0, 76.56e-6, 7200.0, true},
}};

/// A survey's beam with interference, searched with all of psrsearch's defaults. At most two
/// rows may be listed besides its pulsars. If the file is on a disk, it is also timed uncached.
void search_survey_beam(const Bench& bench, const Survey& survey);

}  // namespace stretto
