#pragma once

#include "stretto/ffa/ffa_finder.hpp"

namespace stretto {

using FfaFactory = Factory<FfaFinder>;

}  // namespace stretto
