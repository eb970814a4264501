// The options that describe what to simulate: pulsars, single pulses and interference.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/cli/command_line.hpp"
#include "stretto/simulate/simulation.hpp"

namespace stretto {

/// The values of an option such as -pulsar KEY=VALUE,KEY=VALUE.
using Settings = std::map<std::string, std::optional<double>>;

/// The first pulsar is described by separate options, such as -period. Each -pulsar adds another,
/// and uses those options' names as keys.
class PulsarOptions : OptionGroup {
 public:
  explicit PulsarOptions(CommandLine& command_line);

  /// Throws UsageError for a setting that would have no effect.
  std::vector<SimulatedPulsar> pulsars(bool dedispersed) const;

  /// The value of -dm, or 0.
  double dm() const { return first_.at("dm").value_or(0.0); }

 private:
  Settings first_;
  std::vector<Settings> others_;
};

/// -pulse, -burst, -hum, -badband and -drift.
class InterferenceOptions : OptionGroup {
 public:
  explicit InterferenceOptions(CommandLine& command_line);

  /// Throws UsageError for a setting that would have no effect.
  void add_to(Simulation& simulation, bool dedispersed) const;

 private:
  Simulation given_;
  bool has_drift_ = false;
};

}  // namespace stretto
