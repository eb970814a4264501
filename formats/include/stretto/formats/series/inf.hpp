// PRESTO's .inf: the text that describes the .dat or .fft of the same root.
#pragma once

#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "stretto/base/error.hpp"
#include "stretto/base/observation.hpp"
#include "stretto/formats/base/file.hpp"

namespace stretto {

struct RadioBand {
  double dm = 0.0;
  double low_channel_mhz = 0.0;  ///< The centre of the lowest channel.
  double bandwidth_mhz = 0.0;
  int channels = 0;
  double channel_width_mhz = 0.0;
};

struct EnergyBand {
  std::string name;  ///< "X-ray" or "Gamma".
  double energy_kev = 0.0;
  double bandpass_kev = 0.0;
};

struct OpticalBand {
  std::string name;  ///< "IR", "Optical" or "UV".
  std::string filter;
  double wavelength_nm = 0.0;
  double bandpass_nm = 0.0;
};

struct Inf {
  std::string name;         ///< The root of the data file, as it was typed.
  Observation observation;  ///< Outside the radio band, its beam width is the field of view.
  Index samples = 0;
  double sample_time_s = 0.0;
  /// The ranges of samples that hold data. One range that covers them all means "no breaks".
  std::vector<Range> recorded;
  /// An artificial data set has none.
  std::variant<std::monostate, RadioBand, EnergyBand, OpticalBand> band;
  std::string analyst;
  std::string notes;

  double duration_s() const { return static_cast<double>(samples) * sample_time_s; }

  // Both are 0 unless the band is radio.
  double dm() const;
  double sweep_s_per_dm() const;
};

/// `text` is as read_text() gives it; `origin` names it in errors and warnings. Throws InputError.
Inf parse_inf(std::string_view text, const Path& origin, const WarningHandler& warn);
std::string format_inf(const Inf& inf);

/// An .inf with the text that it was parsed from, which ACCEL files repeat.
struct InfFile {
  Inf inf;
  std::string text;
};

InfFile read_inf(const Path& path, const WarningHandler& warn);

}  // namespace stretto
