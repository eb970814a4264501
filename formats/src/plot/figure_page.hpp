// Drawing a figure as the bytes of a file.
#pragma once

#include <string>

#include "stretto/formats/plot/figure.hpp"

namespace stretto {

enum class PageFormat { png, postscript, eps };

/// Any number of threads may call it at once. Throws OutputError.
std::string draw_page(const Figure& figure, PageFormat format);

}  // namespace stretto
