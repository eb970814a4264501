// The tuning that psrbench measured for one device.
#pragma once

#include <string>

#include "stretto/backend/backend.hpp"
#include "stretto/formats/base/file.hpp"

namespace stretto {

struct SavedTuning {
  std::string version;  ///< The version of Stretto that measured it.
  std::string backend;
  std::string device;
  Tuning values;
};

std::string format_tuning(const SavedTuning& tuning);

/// Throws InputError.
SavedTuning read_tuning(const Path& path);

}  // namespace stretto
