#pragma once

#include <string>
#include <vector>

#include "common/cli/tool.hpp"
#include "common/options/raw_options.hpp"
#include "fakepsr/outputs.hpp"

namespace stretto {

/// --into, and the options with which its files are read.
class Injection {
 public:
  explicit Injection(Tool& tool);

  /// After parsing. Throws UsageError for an option that does not go with the answer.
  bool wanted(const Path& output) const;

  /// Writes the copy, and returns its duration in seconds.
  double run(const SimulationOutput& output, const Simulation& simulation) const;

 private:
  Tool& tool_;
  RawOptions raw_options_;
  std::vector<Path> named_;
  std::vector<std::string> operands_;
};

}  // namespace stretto
