#pragma once

#include <vector>

#include "common/cli/command_line.hpp"
#include "fakepsr/settings.hpp"
#include "stretto/simulate/simulation.hpp"

namespace stretto {

/// One pulsar has options of its own, such as -period. Each -pulsar adds another, and takes the
/// same names as keys.
class PulsarOptions {
 public:
  /// The command line must not be parsed after this object is gone.
  explicit PulsarOptions(CommandLine& command_line);

  /// After parsing. Throws UsageError for a setting that would have no effect.
  std::vector<SimulatedPulsar> pulsars(bool dedispersed) const;

  /// The value of -dm, or 0.
  double dm() const { return first_.at("dm").value_or(0.0); }

 private:
  Settings first_;
  std::vector<Settings> others_;
};

}  // namespace stretto
