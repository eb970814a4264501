#pragma once

#include <optional>
#include <string>

#include "common/command_line.hpp"
#include "common/console.hpp"
#include "stretto/barycentre.hpp"
#include "stretto/formats/raw_data.hpp"

namespace stretto {

/// -nobary, --sites and STRETTO_SITES, for the tools that barycentre raw data.
class BarycentreOptions {
 public:
  /// Declares the options, which stay bound to this object.
  explicit BarycentreOptions(CommandLine& command_line);
  BarycentreOptions(const BarycentreOptions&) = delete;
  BarycentreOptions& operator=(const BarycentreOptions&) = delete;

  /// After parsing: the track of data opened with `overrides`, or none if they are to be left as
  /// they are. Throws InputError, which names the ways out, if the site, the position or the date
  /// is not known.
  std::optional<BarycentricTrack> track(const RawData& raw, const RawOverrides& overrides,
                                        Console& console) const;

 private:
  bool is_off_ = false;
  std::string sites_file_;
};

}  // namespace stretto
