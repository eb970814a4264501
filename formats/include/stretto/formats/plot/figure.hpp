// A page of plots as a value, and its rendering as PNG or PostScript. All text is drawn as it
// stands, with no markup. In text that is not valid UTF-8, each byte outside ASCII shows as '?'.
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
  std::string number;     ///< It is left out if it would run into that of an earlier tick.
};

struct PlotAxis {
  std::string label;  ///< If it is empty, the axis has no numbers either.
  double low = 0.0;
  double high = 1.0;
  bool logarithmic = false;
  double tick = 0.0;  ///< Between its numbers. 0 chooses a step that suits its length.
  std::vector<AxisTick> ticks = {};  ///< If there are any, they replace the ticks at round values.
};

/// 0 at the low end of the axis, and 1 at the high end.
double fraction_along(const PlotAxis& axis, double value);

/// The least of 1, 2 and 5 times a power of ten that fits a linear axis `max_ticks` times at most.
double tick_for(const PlotAxis& axis, int max_ticks);

/// The same axis, for a panel that shares it with a neighbour.
PlotAxis unlabelled(PlotAxis axis);

/// An axis on which every channel has an equal share, after `empty_below` shares that have none.
/// `freq_mhz` are the channels' centres, ascending. If the band has gaps, they take no room, and
/// the numbers are the true frequencies of the channels at which they stand.
PlotAxis frequency_axis(std::span<const double> freq_mhz, double channel_width_mhz,
                        int empty_below = 0);

enum class Stroke { solid, dashed, dotted };

/// Straight lines between points. One that is not finite, or has no logarithm, leaves a break.
/// Points may far outnumber the pixels: the extremes within each pixel are drawn.
struct Curve {
  std::vector<double> x;
  std::vector<double> y;
  Colour colour = colours::kBlack;
  Stroke stroke = Stroke::solid;
  double width = 1.5;
  std::string name = {};  ///< For the key at the panel's top left. Empty: not listed.
};

enum class Symbol { ring, disc, cross };

/// A symbol at each point that is finite and inside the panel's ranges.
struct Markers {
  std::vector<double> x;
  std::vector<double> y;
  std::vector<double> diameter_pixels = {6.0};  ///< One for each point, or one for all.
  Colour colour = colours::kBlack;
  Symbol symbol = Symbol::ring;
  std::string name = {};  ///< For the key, as a curve's.
};

/// Coloured cells that fill a panel. Give it no more of them than the panel has pixels.
struct Raster {
  int columns = 0;
  std::vector<std::uint8_t> cells;  ///< [row from the bottom][column]: indices into the palette.
  std::vector<Colour> palette;
};

struct Panel {
  PageArea area;  ///< Of the frame. Numbers, labels and the title lie outside it.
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
};

struct Figure {
  int width_pixels = 1200;
  int height_pixels = 850;
  std::vector<Panel> panels;
  std::vector<Caption> captions;
};

/// Whether this build has the plotting library.
bool can_plot();

/// Writes PostScript if `path` ends in .ps or .eps, and otherwise PNG, whole or not at all. A
/// failure goes to `warn`, and gives false.
bool save_figure(const Figure& figure, const Path& path, const WarningHandler& warn);

/// Removes a plot, if it can, so that an earlier run's does not pass for that of new results.
void discard_plot(const Path& path);

struct FigureFile {
  const Figure& figure;
  Path path;
};

/// The same for many, on up to `threads` threads, and says which were written. Only the calling
/// thread calls `warn`.
std::vector<bool> save_figures(const std::vector<FigureFile>& files, int threads,
                               const WarningHandler& warn);

}  // namespace stretto
