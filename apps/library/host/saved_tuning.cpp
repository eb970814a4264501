#include "library/host/saved_tuning.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdlib>
#include <utility>

#include "stretto/formats/backend/tuning_file.hpp"
#include "stretto/version.hpp"

namespace stretto {

std::optional<Path> tuning_path(const BackendInfo& info) {
  constexpr std::array<std::pair<const char*, const char*>, 3> kPlaces = {
      {{"STRETTO_TUNING_DIR", ""}, {"XDG_CONFIG_HOME", "stretto"}, {"HOME", ".config/stretto"}}};
  std::string name = fmt::format("tuning-{}-{}", info.name, info.device);
  std::replace_if(
      name.begin(), name.end(), [](unsigned char c) { return std::isalnum(c) == 0; }, '-');
  for (const auto& [variable, folder] : kPlaces) {
    if (const char* base = std::getenv(variable); base != nullptr && *base != '\0') {
      return Path(base) / folder / (name + ".json");
    }
  }
  return std::nullopt;
}

void apply_saved_tuning(Backend& backend, const Messages& messages) {
  const BackendInfo& info = backend.info();
  const std::optional<Path> path = tuning_path(info);
  if (!path || !is_present(*path)) {
    return;
  }
  try {
    const SavedTuning saved = read_tuning(*path);
    if (saved.version != kVersion || saved.backend != info.name || saved.device != info.device) {
      throw InputError(*path, fmt::format("is for Stretto {} on {}", saved.version, saved.device));
    }
    backend.tune(saved.values);
  } catch (const InputError& error) {
    messages.note(
        fmt::format("{}; using the default tuning (psrbench --tune renews it)", error.what()));
  }
}

}  // namespace stretto
