#pragma once

#include <optional>
#include <string>

#include "stretto/formats/raw/raw_data.hpp"
#include "stretto/formats/timing/sites.hpp"

namespace stretto {

struct BarycentreConfig {
  bool is_off = false;
  std::string sites_file = {};  ///< Adds to the built-in sites and STRETTO_SITES.

  /// Throws InputError.
  SiteList sites() const;
};

/// Returns the barycentric corrections for an observation that was opened with `overrides`, or
/// nothing if its times need no change. If the site, the sky position or the date is unknown,
/// throws an InputError that names `path` and the remedies.
std::optional<BarycentricTrack> plan_barycentring(const BarycentreConfig& config, const Path& path,
                                                  const Observation& observation, double duration_s,
                                                  const RawOverrides& overrides,
                                                  const Messages& messages);

}  // namespace stretto
