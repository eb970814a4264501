#pragma once

#include "stretto/dedisp/dedisperser.hpp"

namespace stretto {

using DedispFactory = Factory<Dedisperser>;

}  // namespace stretto
