// The text of options such as -pulsar: KEY=VALUE,KEY=VALUE.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>

#include "common/cli/command_line.hpp"

namespace stretto {

using Settings = std::map<std::string, std::optional<double>>;

struct SettingKey {
  const char* name;
  CommandLine::Limits limits;
  const char* help = "";
};

/// Throws UsageError for a key that is unknown or repeated, and for a value out of its limits.
Settings parse_settings(const std::string& text, std::span<const SettingKey> keys);

}  // namespace stretto
