// The page that shows a mask and the statistics behind it.
#pragma once

#include <string>

#include "stretto/formats/plot/figure.hpp"
#include "stretto/rfi/rfi_flagging.hpp"

namespace stretto {

/// The mask, coloured by cause, with the fractions masked by channel and by interval, beside the
/// statistics of each channel. `name` is the title.
Figure rfi_figure(const std::string& name, const Observation& observation, const RawShape& shape,
                  const CellStatistics& statistics, const Flagging& flagging, const RfiMask& mask);

}  // namespace stretto
