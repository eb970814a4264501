#pragma once

#include <string>
#include <vector>

#include "common/cli/tool.hpp"
#include "common/options/raw_options.hpp"
#include "fakepsr/outputs.hpp"

namespace stretto {

/// --into, and the options for reading its files.
class Injection : OptionGroup {
 public:
  explicit Injection(Tool& tool);

  /// Returns whether --into was given. Throws UsageError for an option that conflicts with --into,
  /// or needs it.
  bool wanted(const Path& output) const;

  /// Without --into, --telescope, --ra and --dec describe the simulated observation.
  void describe(SimulationOutput& output) const;

  /// Writes a copy of the observation with the signals added, and returns its duration in seconds.
  double run(const SimulationOutput& output, const Simulation& simulation) const;

 private:
  Tool& tool_;
  RawOptions raw_options_;
  std::vector<Path> named_;
  std::vector<std::string> operands_;
};

}  // namespace stretto
