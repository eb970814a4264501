// The command line as Python's optparse takes it, which is how scripts write it.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "common/cli/command_line.hpp"
#include "stretto/formats/base/file.hpp"

namespace stretto {

/// Spells out PRESTO's flags of one letter, alone or run together as in -pbt6, and its long options
/// where only their start is given. All else stays as it is.
std::vector<std::string> spell_out(std::span<char* const> arguments);

/// The operands, --glob and --list, which stay bound to this object.
class InputOptions {
 public:
  explicit InputOptions(CommandLine& command_line);
  InputOptions(const InputOptions&) = delete;
  InputOptions& operator=(const InputOptions&) = delete;

  /// After CommandLine::parse(): at least one path. Throws UsageError and InputError.
  std::vector<Path> paths() const;

 private:
  std::vector<std::string> operands_;
  std::vector<std::string> patterns_;
  std::vector<Path> lists_;
};

}  // namespace stretto
