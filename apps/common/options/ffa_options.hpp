#pragma once

#include <string>

#include "common/cli/command_line.hpp"
#include "stretto/ffa/ffa_plan.hpp"

namespace stretto {

/// The options of the search for slow pulsars, apart from its sigma.
class FfaOptions : OptionGroup {
 public:
  /// Each option's name begins with `prefix`.
  FfaOptions(CommandLine& line, const std::string& prefix);

  /// Throws UsageError.
  FfaSettings settings(double sigma) const;

 private:
  FfaSettings settings_;
};

}  // namespace stretto
