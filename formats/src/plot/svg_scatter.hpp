// A scatter plot for an HTML page. It needs no plotting library, and its points can be links.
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
  std::string tip = {};     ///< The tooltip.
  std::string anchor = {};  ///< The id of the element that it links to, if any.
};

/// Later points cover earlier ones. Points outside the axes are left out. Both axes must ascend.
std::string svg_scatter(const PlotAxis& x, const PlotAxis& y,
                        const std::vector<ScatterPoint>& points);

}  // namespace stretto
