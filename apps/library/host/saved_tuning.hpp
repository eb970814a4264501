// Where psrbench --tune keeps its findings, a file for each kind of device, and how tools use them.
#pragma once

#include <optional>

#include "common/cli/console.hpp"
#include "stretto/backend/backend.hpp"
#include "stretto/formats/base/file.hpp"

namespace stretto {

/// In STRETTO_TUNING_DIR, $XDG_CONFIG_HOME/stretto or ~/.config/stretto: the first that is set.
std::optional<Path> tuning_path(const BackendInfo& info);

/// Tunes the backend if it has a file. One that is damaged or stale only gets a note.
void apply_saved_tuning(Backend& backend, Console& console);

}  // namespace stretto
