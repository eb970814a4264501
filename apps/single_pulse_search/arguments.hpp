// Accepts the command line in the style of Python's optparse, which existing scripts use.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "common/cli/command_line.hpp"
#include "stretto/formats/base/file.hpp"

namespace stretto {

/// Expands PRESTO's one-letter flags, alone or grouped as in -pbt6, and unique prefixes of its long
/// options. Other arguments are unchanged.
std::vector<std::string> expand_abbreviations(std::span<char* const> arguments);

/// The operands, --glob and --list.
class InputOptions : OptionGroup {
 public:
  explicit InputOptions(CommandLine& command_line);

  /// Returns the input files, of which there is at least one. Throws UsageError and InputError.
  std::vector<Path> paths() const;

 private:
  std::vector<std::string> operands_;
  std::vector<std::string> patterns_;
  std::vector<Path> lists_;
};

}  // namespace stretto
