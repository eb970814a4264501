// Finds and applies the settings that psrbench --tune saves, in one file for each device model.
#pragma once

#include <optional>

#include "stretto/backend/backend.hpp"
#include "stretto/base/error.hpp"
#include "stretto/formats/base/file.hpp"

namespace stretto {

/// Returns the tuning file's path, in STRETTO_TUNING_DIR, $XDG_CONFIG_HOME/stretto or
/// $HOME/.config/stretto. The first variable that is set is used.
std::optional<Path> tuning_path(const BackendInfo& info);

/// Applies the backend's tuning file, if there is one. A damaged or outdated file is skipped with a
/// note.
void apply_saved_tuning(Backend& backend, const Messages& messages);

}  // namespace stretto
