#pragma once

#include <string>

#include "stretto/formats/plot/figure.hpp"

namespace stretto {

/// Writes `stem` with .ps or .png added. Only one thread may call it. Throws OutputError.
void draw_page(const Figure& figure, const std::string& stem, bool postscript);

}  // namespace stretto
