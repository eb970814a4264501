#pragma once

#include "common/cli/command_line.hpp"
#include "stretto/single_pulse/pulse_clusters.hpp"
#include "stretto/single_pulse/pulse_plan.hpp"

namespace stretto {

/// The options of the search for single pulses, which stay bound to this object.
class PulseOptions {
 public:
  enum class Names {
    prefixed,  ///< --pulse-threshold and so on, which can stand beside any other search's.
    presto,    ///< Those of single_pulse_search.py.
  };

  explicit PulseOptions(CommandLine& command_line, Names names = Names::prefixed);
  PulseOptions(const PulseOptions&) = delete;
  PulseOptions& operator=(const PulseOptions&) = delete;

  // After CommandLine::parse(). They throw UsageError.
  PulseSettings settings() const;
  double low_dm() const { return low_dm_; }
  ClusterSettings clustering(double sweep_s_per_dm) const;

 private:
  PulseSettings settings_;
  std::string block_thousands_ = "1";
  bool keep_bad_blocks_ = false;
  double low_dm_ = ClusterSettings().low_dm;
};

}  // namespace stretto
