#pragma once

#include "common/cli/command_line.hpp"
#include "stretto/single_pulse/pulse_clusters.hpp"
#include "stretto/single_pulse/pulse_plan.hpp"

namespace stretto {

/// The options of the single-pulse search.
class PulseOptions : OptionGroup {
 public:
  enum class Names {
    prefixed,  ///< --pulse-threshold and so on, which do not clash with other searches' options.
    presto,    ///< The names in PRESTO's single_pulse_search.py.
  };

  explicit PulseOptions(CommandLine& line, Names names = Names::prefixed);

  // settings() and clustering() throw UsageError.
  PulseSettings settings() const;
  double low_dm() const { return low_dm_; }
  ClusterSettings clustering(double sweep_s_per_dm) const;

 private:
  PulseSettings settings_;
  std::string block_thousands_ = "1";
  double low_dm_ = ClusterSettings().low_dm;
};

}  // namespace stretto
