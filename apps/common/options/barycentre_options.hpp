#pragma once

#include "common/cli/command_line.hpp"
#include "library/preparation/barycentring.hpp"

namespace stretto {

/// -nobary, --sites and STRETTO_SITES, for the tools that barycentre raw data.
class BarycentreOptions : OptionGroup {
 public:
  explicit BarycentreOptions(CommandLine& command_line) {
    command_line.section("Barycentring");
    command_line.flag("nobary", config_.is_off, "Do not barycentre");
    command_line.file("sites", config_.sites_file,
                      "A file of more telescopes, with lines 'X Y Z NAME' (ITRF, m)");
  }

  const BarycentreConfig& config() const { return config_; }

 private:
  BarycentreConfig config_;
};

}  // namespace stretto
