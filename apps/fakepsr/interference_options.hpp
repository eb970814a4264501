#pragma once

#include "common/cli/command_line.hpp"
#include "stretto/simulate/simulation.hpp"

namespace stretto {

/// -pulse, -burst, -hum, -badband and -drift.
class InterferenceOptions {
 public:
  /// The command line must not be parsed after this object is gone.
  explicit InterferenceOptions(CommandLine& command_line);

  /// After parsing. Throws UsageError for a setting that would have no effect.
  void add_to(Simulation& simulation, bool dedispersed) const;

 private:
  Simulation given_;
  bool has_drift_ = false;
};

}  // namespace stretto
