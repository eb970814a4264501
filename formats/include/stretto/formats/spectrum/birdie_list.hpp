// Lists of birdies: PRESTO's .zaplist, and the .birds that it is made from.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "stretto/base/error.hpp"
#include "stretto/formats/base/file.hpp"
#include "stretto/formats/timing/catalogue.hpp"
#include "stretto/spectrum/zapping.hpp"

namespace stretto {

/// A line `P name harmonics`.
struct PulsarBirdie {
  std::string name;
  Index harmonics = 1;
};

struct BirdieList {
  std::vector<ZapBand> bands;
  std::vector<PulsarBirdie> pulsars;
};

/// A line names a pulsar, or is `[B] frequency width`, in Hz. If the name of `origin` ends in
/// .birds, that may go on with `harmonics [grow [barycentric]]`, and gives a band for each
/// harmonic. `text` is as read_text() gives it. Throws InputError.
BirdieList parse_birdies(std::string_view text, const Path& origin, const WarningHandler& warn);

BirdieList read_birdies(const Path& path, const WarningHandler& warn);

/// A .zaplist, with frequencies that read back exactly. The bands have no extra_bins.
std::string format_zaplist(std::span<const ZapBand> bands);

/// Returns a band for each harmonic, which covers every frequency that the pulsar can show in
/// `observations` at any orbital phase. There must be at least one observation.
std::vector<ZapBand> bands_of_pulsar(const CataloguePulsar& pulsar, Index harmonics,
                                     std::span<const Observation> observations);

/// A list of birdies whose pulsars have been looked up in a catalogue.
struct ZapConfig {
  ZapSettings fixed = {};
  std::vector<std::pair<CataloguePulsar, Index>> pulsars = {};  ///< Each with its harmonics.

  /// The fixed bands, and those of the pulsars in these observations.
  ZapSettings settings(std::span<const Observation> observations) const;
};

}  // namespace stretto
