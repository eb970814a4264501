#pragma once

#include <optional>
#include <string>

#include "common/cli/command_line.hpp"
#include "stretto/orbit/orbit_bank.hpp"

namespace stretto {

/// --orbits and --bank, which ask for a search of orbit templates.
class OrbitOptions : OptionGroup {
 public:
  explicit OrbitOptions(CommandLine& command_line);

  bool are_given() const { return range_ || !bank_file_.empty(); }
  /// Reads any bank. Throws UsageError and InputError.
  std::optional<OrbitRequest> request() const;

 private:
  const CommandLine& command_line_;
  std::optional<OrbitRange> range_;
  std::string bank_file_;
};

}  // namespace stretto
