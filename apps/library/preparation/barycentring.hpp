#pragma once

#include <optional>
#include <string>

#include "stretto/formats/raw/raw_data.hpp"
#include "stretto/timing/barycentre.hpp"

namespace stretto {

struct BarycentreConfig {
  bool is_off = false;
  std::string sites_file =
      {};  ///< More telescopes, beside the built-in ones and those of STRETTO_SITES.
};

/// The track of an observation that was opened with `overrides`, or none if its times are to be
/// left as they are. Throws InputError, which names `path` and the remedies, if the site, the
/// position or the date is not known.
std::optional<BarycentricTrack> plan_barycentring(const BarycentreConfig& config, const Path& path,
                                                  const Observation& observation, double duration_s,
                                                  const RawOverrides& overrides,
                                                  const Messages& messages);

}  // namespace stretto
