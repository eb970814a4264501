// A scatter plot for a page. Unlike a Figure it needs no plotting library, and its points are
// links.
#pragma once

#include <string>
#include <vector>

#include "stretto/formats/plot/figure.hpp"

namespace stretto {

struct ScatterPoint {
  double x = 0.0;
  double y = 0.0;
  Colour colour = colours::kGrey;
  double radius = 1.5;
  std::string tip = {};     ///< Shown under the pointer.
  std::string anchor = {};  ///< The id of the element that it leads to, if any.
};

/// Later points cover earlier ones, and those outside the axes are left out. Each axis rises.
std::string svg_scatter(const PlotAxis& x, const PlotAxis& y,
                        const std::vector<ScatterPoint>& points);

}  // namespace stretto
