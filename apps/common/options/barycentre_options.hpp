#pragma once

#include <optional>
#include <string>

#include "common/cli/command_line.hpp"
#include "common/cli/console.hpp"
#include "stretto/formats/raw/raw_data.hpp"
#include "stretto/timing/barycentre.hpp"

namespace stretto {

/// -nobary, --sites and STRETTO_SITES, for the tools that barycentre raw data.
class BarycentreOptions {
 public:
  /// Declares the options, which stay bound to this object.
  explicit BarycentreOptions(CommandLine& command_line);
  BarycentreOptions(const BarycentreOptions&) = delete;
  BarycentreOptions& operator=(const BarycentreOptions&) = delete;

  /// After parsing: the track of an observation that was opened with `overrides`, or none if it is
  /// to be left as it is. Throws InputError, which names `path` and the ways out, if the site, the
  /// position or the date is not known.
  std::optional<BarycentricTrack> track(const Path& path, const Observation& observation,
                                        double duration_s, const RawOverrides& overrides,
                                        Console& console) const;

 private:
  bool is_off_ = false;
  std::string sites_file_;
};

}  // namespace stretto
