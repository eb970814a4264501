// Describes a page of plots, and saves it as PNG or PostScript. Text is drawn literally, with no
// markup. In text that is not valid UTF-8, each byte outside ASCII shows as '?'.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "stretto/base/error.hpp"
#include "stretto/formats/base/file.hpp"

namespace stretto {

struct Colour {
  std::uint8_t red = 0;
  std::uint8_t green = 0;
  std::uint8_t blue = 0;
};

/// Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
namespace colours {
inline constexpr Colour kBlack{0, 0, 0};
inline constexpr Colour kGrey{150, 150, 150};
inline constexpr Colour kWhite{255, 255, 255};
inline constexpr Colour kBlue{0, 114, 178};
inline constexpr Colour kSky{86, 180, 233};
inline constexpr Colour kGreen{0, 158, 115};
inline constexpr Colour kOrange{230, 159, 0};
inline constexpr Colour kRed{213, 94, 0};
inline constexpr Colour kPurple{204, 121, 167};
}  // namespace colours

/// Fractions of the page, from its bottom left.
struct PageArea {
  double left = 0.1;
  double right = 0.95;
  double bottom = 0.1;
  double top = 0.9;
};

struct AxisTick {
  double fraction = 0.0;  ///< 0 at the low end of the axis, and 1 at the high end.
  std::string number;     ///< The label. It is left out if it would overlap an earlier tick's.
};

struct PlotAxis {
  std::string label;  ///< If it is empty, the axis has no numbers either.
  double low = 0.0;
  double high = 1.0;
  bool logarithmic = false;
  double tick = 0.0;  ///< The step between numbered ticks. 0 chooses one to suit the axis.
  std::vector<AxisTick> ticks = {};  ///< If there are any, they replace the ticks at round values.
};

/// 0 at the low end of the axis, and 1 at the high end.
double fraction_along(const PlotAxis& axis, double value);

/// The smallest step of 1, 2 or 5 times a power of ten that cuts a linear axis into at most
/// `max_ticks` parts.
double tick_for(const PlotAxis& axis, int max_ticks);

/// The axis without its label and numbers, for a panel that shares it with a neighbour.
PlotAxis unlabelled(PlotAxis axis);

/// An axis that gives every channel an equal width, with room for `empty_below` missing channels at
/// the low end. `freq_mhz` are the channel centres, ascending. Gaps in the band take no room: the
/// ticks are then placed at channels, and show their true frequencies.
PlotAxis frequency_axis(std::span<const double> freq_mhz, double channel_width_mhz,
                        int empty_below = 0);

enum class Stroke { solid, dashed, dotted };

/// Points joined by straight lines. The line breaks at a point that is not finite, or not positive
/// on a logarithmic axis. Points may far outnumber pixels: the extremes in each pixel are drawn.
struct Curve {
  std::vector<double> x;
  std::vector<double> y;
  Colour colour = colours::kBlack;
  Stroke stroke = Stroke::solid;
  double width = 1.5;
  std::string name = {};  ///< For the legend at the top left. An empty name is not listed.
};

/// A step plot of `values`, each of which takes an equal part of the linear axis `x`.
Curve step_curve(const PlotAxis& x, const std::vector<double>& values, double width = 1.5);

/// A horizontal line at `y`, from one end of the axis `x` to the other.
Curve level_line(const PlotAxis& x, double y, Colour colour, Stroke stroke, double width = 1.0);

/// Swaps x and y.
Curve transposed(Curve curve);

/// The colour at `fraction`, from 0 to 1, of a gradient through evenly spaced `stops`.
Colour gradient_colour(const std::vector<Colour>& stops, double fraction);

enum class Symbol { ring, disc };

/// A symbol at each point that is finite and inside the panel's ranges.
struct Markers {
  std::vector<double> x;
  std::vector<double> y;
  std::vector<double> diameter_pixels = {6.0};  ///< One for each point, or one for all.
  Colour colour = colours::kBlack;
  Symbol symbol = Symbol::ring;
  std::string name = {};  ///< For the legend, as in Curve.
};

/// An image that fills a panel. It should have no more pixels than the panel has.
struct Raster {
  int columns = 0;
  std::vector<std::uint8_t> pixels;  ///< [row from the bottom][column]: indices into the palette.
  std::vector<Colour> palette;
};

struct Panel {
  PageArea area;  ///< The frame. Numbers, labels and the title lie outside it.
  std::string title;
  PlotAxis x;
  PlotAxis y;
  std::vector<Curve> curves = {};
  Raster raster = {};
  std::vector<Markers> markers = {};  ///< Drawn over the curves, in order.
};

struct Caption {
  double x = 0.0;  ///< The left end of the baseline, in fractions of the page.
  double y = 0.0;
  std::string text;
  double size = 1.0;  ///< Relative to the axes' labels.
  Colour colour = colours::kBlack;
  double right = 0.995;  ///< Text that would pass this is made smaller.
};

struct Figure {
  int width_pixels = 1200;
  int height_pixels = 850;
  std::vector<Panel> panels;
  std::vector<Caption> captions;
};

/// Whether this build has the plotting library.
bool can_plot();

/// Writes PostScript if `path` ends in .ps or .eps, and otherwise PNG, whole or not at all. On
/// failure it calls `warn` and returns false.
bool save_figure(const Figure& figure, const Path& path, const WarningHandler& warn);

/// Removes an old plot, if possible, so that it is not mistaken for a plot of the new results.
void discard_plot(const Path& path);

struct FigureFile {
  const Figure& figure;
  Path path;
};

/// Saves many figures on up to `threads` threads, and returns which of them were written. Only the
/// calling thread calls `warn`.
std::vector<bool> save_figures(const std::vector<FigureFile>& files, int threads,
                               const WarningHandler& warn);

}  // namespace stretto
