#pragma once

#include "stretto/spectrum/spectrum_stages.hpp"

namespace stretto {

using SpectrumFactory = Factory<RealFft, Whitener>;

}  // namespace stretto
