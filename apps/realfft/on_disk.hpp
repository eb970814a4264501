#pragma once

#include "realfft/outputs.hpp"
#include "stretto/formats/series/series_files.hpp"

namespace stretto {

struct DiskSettings {
  Path scratch_folder;     ///< If empty, the output serves as scratch space.
  Index memory_bytes = 0;  ///< Of the host.
  int threads = 1;
};

/// Transforms one item without holding it in memory. A failure goes to the writer.
void transform_on_disk(const SeriesFiles& files, Index item, const DiskSettings& settings,
                       OutputWriter& writer);

}  // namespace stretto
