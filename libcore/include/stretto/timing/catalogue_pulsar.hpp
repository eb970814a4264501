#pragma once

#include <optional>
#include <string>
#include <vector>

#include "stretto/base/observation.hpp"
#include "stretto/timing/spin.hpp"

namespace stretto {

/// What a catalogue or an ephemeris says of a known pulsar.
struct CataloguePulsar {
  std::vector<std::string> names;  ///< At least one. The first is the one to show.
  Spin spin;                       ///< At the barycentre.
  std::optional<double> epoch_mjd = {};
  std::optional<double> dm = {};
  std::optional<SkyPosition> position = {};
  double orbital_speed = 0.0;  ///< An upper bound on its line-of-sight v / c.

  /// The spin frequency on a date. Without an epoch, it is always the listed frequency.
  double freq_hz_at(double mjd) const {
    return spin.at((mjd - epoch_mjd.value_or(mjd)) * kSecondsPerDay).freq_hz;
  }
};

}  // namespace stretto
