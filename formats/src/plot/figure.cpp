// Drawing a figure with giza.
#include "stretto/formats/plot/figure.hpp"

#ifdef STRETTO_HAS_GIZA
extern "C" {
#include <giza.h>
}
#endif

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "plot/figure_page.hpp"

namespace stretto {

#ifdef STRETTO_HAS_GIZA

namespace {

constexpr double kTextPixels = 15.0;
constexpr double kPaperWidth_mm = 270.0;
constexpr int kInkIndex = 2;
constexpr int kFirstPaletteIndex = 16;

/// giza reads some characters as markup, has buffers of fixed size, and draws nothing more once it
/// has met a byte outside ASCII.
std::string escaped(std::string_view text) {
  constexpr std::size_t kMaxCharacters = 200;
  std::string result;
  for (const char character : text.substr(0, kMaxCharacters)) {
    const auto byte = static_cast<unsigned char>(character);
    if (std::string_view("\\_^{}").find(character) != std::string_view::npos) {
      result += '\\';
    }
    if (const bool continues_utf8 = (byte & 0xC0) == 0x80; !continues_utf8) {
      result += byte >= ' ' && byte <= '~' ? character : '?';
    }
  }
  return result;
}

void use_ink(Colour colour) {
  giza_set_colour_representation_rgb(kInkIndex, colour.red, colour.green, colour.blue);
  giza_set_colour_index(kInkIndex);
}

double position_on(const PlotAxis& axis, double value) {
  return axis.logarithmic ? std::log10(value) : value;
}

/// The positions of an axis's ends. giza needs them finite and apart.
std::pair<double, double> ends_of(const PlotAxis& axis) {
  const double low = position_on(axis, axis.low);
  const double high = position_on(axis, axis.high);
  if (!std::isfinite(high - low)) {
    return {0.0, 1.0};
  }
  const double least_span = 1e-6 * std::max(std::abs(low), 1e-30);
  const double margin = std::max(1.0, 0.01 * std::abs(low));
  return std::abs(high - low) > least_span ? std::pair(low, high)
                                           : std::pair(low - margin, high + margin);
}

void use_pen(const Curve& curve) {
  use_ink(curve.colour);
  giza_set_line_width(curve.width);
  giza_set_line_style(curve.stroke == Stroke::solid    ? GIZA_LS_SOLID
                      : curve.stroke == Stroke::dashed ? GIZA_LS_DASHED
                                                       : GIZA_LS_DOTTED);
}

void draw_curve(const Curve& curve, const Panel& panel) {
  require(curve.x.size() == curve.y.size(), "a curve has a y for each x");
  use_pen(curve);
  std::vector<double> xs;
  std::vector<double> ys;
  for (std::size_t i = 0; i <= curve.x.size(); ++i) {
    const double x = i < curve.x.size() ? position_on(panel.x, curve.x[i]) : NAN;
    const double y = i < curve.y.size() ? position_on(panel.y, curve.y[i]) : NAN;
    if (std::isfinite(x + y)) {
      xs.push_back(x);
      ys.push_back(y);
      continue;
    }
    if (xs.size() > 1) {
      giza_line(static_cast<int>(xs.size()), xs.data(), ys.data());
    }
    xs.clear();
    ys.clear();
  }
}

/// The window's units must be pixels.
void draw_symbol(Symbol symbol, double x, double y, double diameter) {
  const double radius = 0.5 * diameter;
  if (symbol == Symbol::cross) {
    const double xs[] = {x - radius, x + radius, x, x, x};
    const double ys[] = {y, y, y, y - radius, y + radius};
    giza_line(5, xs, ys);
    return;
  }
  constexpr int kMaxCorners = 48;
  const int corners = static_cast<int>(std::clamp<double>(2.0 * diameter, 8, kMaxCorners));
  std::array<double, kMaxCorners> xs{};
  std::array<double, kMaxCorners> ys{};
  for (int i = 0; i < corners; ++i) {
    xs[i] = x + radius * std::cos(2.0 * std::numbers::pi * i / corners);
    ys[i] = y + radius * std::sin(2.0 * std::numbers::pi * i / corners);
  }
  giza_set_fill(symbol == Symbol::disc ? GIZA_FILL_SOLID : GIZA_FILL_HOLLOW);
  giza_polygon(corners, xs.data(), ys.data());
}

/// Makes the window's units pixels, and returns the panel's width and height.
std::pair<double, double> use_pixels(const Panel& panel, const Figure& figure) {
  const double width = figure.width_pixels * (panel.area.right - panel.area.left);
  const double height = figure.height_pixels * (panel.area.top - panel.area.bottom);
  giza_set_window(0, width, 0, height);
  return {width, height};
}

/// Unlike fraction_along(), it follows the ends that are drawn.
double fraction_of_frame(const PlotAxis& axis, double value) {
  const auto [low, high] = ends_of(axis);
  return (position_on(axis, value) - low) / (high - low);
}

void draw_markers(const Markers& markers, const Panel& panel, const Figure& figure) {
  const std::vector<double>& diameters = markers.diameter_pixels;
  require(markers.x.size() == markers.y.size() &&
              (diameters.size() == 1 || diameters.size() == markers.x.size()),
          "markers have a y and a diameter for each x");
  const auto [width, height] = use_pixels(panel, figure);
  use_pen({.x = {}, .y = {}, .colour = markers.colour, .width = 1.0});
  for (std::size_t i = 0; i < markers.x.size(); ++i) {
    const double x = fraction_of_frame(panel.x, markers.x[i]);
    const double y = fraction_of_frame(panel.y, markers.y[i]);
    const double diameter = diameters[diameters.size() == 1 ? 0 : i];
    if (x >= 0.0 && x <= 1.0 && y >= 0.0 && y <= 1.0 && diameter > 0.0) {
      draw_symbol(markers.symbol, x * width, y * height, std::min(diameter, width));
    }
  }
}

/// The edges of some cells between two places on the page, as fractions of that span. They fall
/// between pixels, which keeps a PNG sharp and makes it far quicker to draw and to compress.
std::vector<double> cell_edges(Index cells, double low_pixels, double high_pixels) {
  std::vector<double> edges;
  for (Index edge = 0; edge <= cells; ++edge) {
    const double place =
        std::lerp(low_pixels, high_pixels, static_cast<double>(edge) / static_cast<double>(cells));
    edges.push_back((std::round(place) - low_pixels) / (high_pixels - low_pixels));
  }
  return edges;
}

/// Each run of one colour along a row is a rectangle, because giza blurs images as it scales them.
void draw_raster(const Panel& panel, const Figure& figure) {
  const Raster& raster = panel.raster;
  require(std::ssize(raster.palette) <= Raster::kMaxColours, "a palette fits giza's table");
  for (int i = 0; i < std::ssize(raster.palette); ++i) {
    const Colour colour = raster.palette[i];
    giza_set_colour_representation_rgb(kFirstPaletteIndex + i, colour.red, colour.green,
                                       colour.blue);
  }
  const int rows = static_cast<int>(std::ssize(raster.cells) / raster.columns);
  const std::vector<double> xs = cell_edges(raster.columns, panel.area.left * figure.width_pixels,
                                            panel.area.right * figure.width_pixels);
  const std::vector<double> ys = cell_edges(rows, panel.area.bottom * figure.height_pixels,
                                            panel.area.top * figure.height_pixels);
  giza_set_window(0, 1, 0, 1);
  giza_set_fill(GIZA_FILL_SOLID);
  for (int row = 0; row < rows; ++row) {
    const std::uint8_t* cells = &raster.cells[Index{row} * raster.columns];
    for (int begin = 0, end = 0; begin < raster.columns; begin = end) {
      while (end < raster.columns && cells[end] == cells[begin]) {
        ++end;
      }
      giza_set_colour_index(kFirstPaletteIndex + cells[begin]);
      // Later cells cover the excess, and so no seam shows between them on paper.
      giza_rectangle(xs[begin], xs[std::min(end + 1, raster.columns)], ys[row],
                     ys[std::min(row + 2, rows)]);
    }
  }
}

void draw_key(const Panel& panel, const Figure& figure) {
  double y = use_pixels(panel, figure).second;
  const auto draw_name = [&](const std::string& name) {
    use_ink(colours::kBlack);
    giza_text(4.2 * kTextPixels, y - 0.3 * kTextPixels, escaped(name).c_str());
  };
  for (const Curve& curve : panel.curves) {
    if (!curve.name.empty()) {
      y -= 1.4 * kTextPixels;
      const double xs[] = {1.2 * kTextPixels, 3.7 * kTextPixels};
      const double ys[] = {y, y};
      use_pen(curve);
      giza_line(2, xs, ys);
      draw_name(curve.name);
    }
  }
  for (const Markers& markers : panel.markers) {
    if (!markers.name.empty()) {
      y -= 1.4 * kTextPixels;
      use_pen({.x = {}, .y = {}, .colour = markers.colour, .width = 1.0});
      draw_symbol(markers.symbol, 2.45 * kTextPixels, y, 0.6 * kTextPixels);
      draw_name(markers.name);
    }
  }
}

std::string frame_options(const PlotAxis& axis) {
  return std::string("BCST") + (axis.label.empty() ? "" : "N") + (axis.logarithmic ? "L" : "");
}

void draw_panel(const Panel& panel, const Figure& figure) {
  giza_set_viewport(panel.area.left, panel.area.right, panel.area.bottom, panel.area.top);
  if (panel.raster.columns > 0 && !panel.raster.cells.empty()) {
    draw_raster(panel, figure);
  }
  const auto [left, right] = ends_of(panel.x);
  const auto [bottom, top] = ends_of(panel.y);
  giza_set_window(left, right, bottom, top);
  for (const Curve& curve : panel.curves) {
    draw_curve(curve, panel);
  }
  for (const Markers& markers : panel.markers) {
    draw_markers(markers, panel, figure);
  }
  giza_set_window(left, right, bottom, top);
  use_pen({.x = {}, .y = {}, .width = 1.0});
  giza_box(frame_options(panel.x).c_str(), panel.x.tick, 0, (frame_options(panel.y) + "V").c_str(),
           panel.y.tick, 0);
  giza_annotate("B", 2.8, 0.5, 0.5, escaped(panel.x.label).c_str());
  giza_annotate("L", 3.8, 0.5, 0.5, escaped(panel.y.label).c_str());
  giza_annotate("T", 0.9, 0.0, 0.0, escaped(panel.title).c_str());
  draw_key(panel, figure);
}

void draw_figure(const Figure& figure) {
  // giza's unit of text is a fortieth of the page's shorter side.
  const double text_size = 40.0 * kTextPixels / std::min(figure.width_pixels, figure.height_pixels);
  giza_set_font("sans-serif");
  giza_set_character_height(text_size);
  for (const Panel& panel : figure.panels) {
    draw_panel(panel, figure);
  }
  giza_set_viewport(0, 1, 0, 1);
  giza_set_window(0, 1, 0, 1);
  for (const Caption& caption : figure.captions) {
    use_ink(caption.colour);
    giza_set_character_height(text_size * caption.size);
    giza_text(caption.x, caption.y, escaped(caption.text).c_str());
  }
}

/// The one page that giza has open.
class OpenPage {
 public:
  OpenPage(const Figure& figure, const std::string& stem, bool postscript) {
    const double scale = postscript ? kPaperWidth_mm / figure.width_pixels : 1.0;
    giza_stop_warnings();
    if (giza_open_device_size(postscript ? "/ps" : "/png", stem.c_str(),
                              scale * figure.width_pixels, scale * figure.height_pixels,
                              postscript ? GIZA_UNITS_MM : GIZA_UNITS_PIXELS) <= 0) {
      throw OutputError("giza cannot open a page");
    }
  }
  OpenPage(const OpenPage&) = delete;
  OpenPage& operator=(const OpenPage&) = delete;
  ~OpenPage() { giza_close_device(); }
};

}  // namespace

void draw_page(const Figure& figure, const std::string& stem, bool postscript) {
  const OpenPage page(figure, stem, postscript);
  giza_begin_buffer();
  draw_figure(figure);
  giza_end_buffer();
}

bool can_plot() {
  return true;
}

#else

void draw_page(const Figure& /*figure*/, const std::string& /*stem*/, bool /*postscript*/) {
  throw OutputError("this build has no plotting library (giza)");
}

bool can_plot() {
  return false;
}

#endif

double fraction_along(const PlotAxis& axis, double value) {
  return axis.logarithmic ? std::log(value / axis.low) / std::log(axis.high / axis.low)
                          : (value - axis.low) / (axis.high - axis.low);
}

double tick_for(const PlotAxis& axis, int max_ticks) {
  const double least = std::abs(axis.high - axis.low) / max_ticks;
  if (!std::isnormal(least)) {
    return 0.0;
  }
  const double decade = std::pow(10.0, std::floor(std::log10(least)));
  const double factor = least / decade;
  return decade * (factor <= 1.0 ? 1.0 : factor <= 2.0 ? 2.0 : factor <= 5.0 ? 5.0 : 10.0);
}

}  // namespace stretto
