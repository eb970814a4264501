#pragma once

#include "common/cli/command_line.hpp"
#include "library/preparation/barycentring.hpp"

namespace stretto {

/// -nobary, --sites and STRETTO_SITES, for the tools that barycentre raw data.
class BarycentreOptions {
 public:
  /// Declares the options, which stay bound to this object.
  explicit BarycentreOptions(CommandLine& command_line);
  BarycentreOptions(const BarycentreOptions&) = delete;
  BarycentreOptions& operator=(const BarycentreOptions&) = delete;

  const BarycentreConfig& config() const { return config_; }

 private:
  BarycentreConfig config_;
};

}  // namespace stretto
