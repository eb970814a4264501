#include "fakepsr/settings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <sstream>

#include "stretto/base/error.hpp"

namespace stretto {

Settings parse_settings(const std::string& text, std::span<const SettingKey> keys) {
  Settings settings;
  std::istringstream stream(text);
  for (std::string item; std::getline(stream, item, ',');) {
    const std::string name = item.substr(0, item.find('='));
    const auto key = std::ranges::find(keys, name, &SettingKey::name);
    if (key == keys.end() || name == item) {
      throw UsageError(fmt::format("'{}' is not KEY=VALUE with a key such as {} or {}", item,
                                   keys[0].name, keys[1].name));
    }
    double value = 0.0;
    const char* end = item.data() + item.size();
    const auto [stop, error] = std::from_chars(item.data() + name.size() + 1, end, value);
    if (error != std::errc() || stop != end ||
        !(key->limits.low <= value && value <= key->limits.high)) {
      throw UsageError(fmt::format("'{}': {} must be a number from {} to {}", item, name,
                                   key->limits.low, key->limits.high));
    }
    if (!settings.emplace(name, value).second) {
      throw UsageError(fmt::format("{} is given twice in '{}'", name, text));
    }
  }
  return settings;
}

}  // namespace stretto
