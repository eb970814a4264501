// The page that shows a mask and the statistics behind it.
#pragma once

#include <string>

#include "stretto/formats/plot/figure.hpp"
#include "stretto/rfi/rfi_flagging.hpp"

namespace stretto {

/// Plots the mask coloured by cause, the fractions masked by channel and by interval, and the
/// statistics of each channel. `name` is the title.
Figure rfi_figure(const std::string& name, const Observation& observation, const RawShape& shape,
                  const CellStatistics& statistics, const Flagging& flagging, const RfiMask& mask);

}  // namespace stretto
