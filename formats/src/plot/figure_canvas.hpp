// One page in memory, drawn with Cairo. Lengths are in pixels, from the top left of the page.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "plot/figure_page.hpp"

struct _cairo;

namespace stretto {

struct Point {
  double x = 0.0;
  double y = 0.0;
};

struct Box {
  double left = 0.0;
  double right = 0.0;
  double top = 0.0;
  double bottom = 0.0;

  double width() const { return right - left; }
  double height() const { return bottom - top; }
};

struct Pen {
  Colour colour = colours::kBlack;
  Stroke stroke = Stroke::solid;
  double width = 1.0;
};

inline constexpr double kTextPixels = 16.0;

struct TextStyle {
  double anchor = 0.0;  ///< 0 aligns the text's start with its point, 0.5 its centre, 1 its end.
  bool reads_upwards = false;
  double pixels = kTextPixels;
  Colour colour = colours::kBlack;
};

/// Different threads may draw on different canvases at once.
class Canvas {
 public:
  Canvas(int width, int height, PageFormat format);
  Canvas(const Canvas&) = delete;
  Canvas& operator=(const Canvas&) = delete;

  void line(std::span<const Point> points, const Pen& pen);
  void circle(Point centre, double radius, Colour colour, bool is_filled);
  /// Stretches the raster over the box, without smoothing.
  void image(const Raster& raster, const Box& box);
  /// `point` is on the baseline.
  void text(Point point, std::string_view text, const TextStyle& style = {});
  double text_width(std::string_view text, double pixels = kTextPixels);

  /// Nothing is drawn outside the box until unclip().
  void clip(const Box& box);
  void unclip();

  /// Returns the bytes of the file. Throws OutputError if any of the drawing has failed.
  std::string finish() &&;

 private:
  PageFormat format_;
  std::string bytes_;  // It must outlive the context, which writes to it as it is destroyed.
  std::unique_ptr<_cairo, void (*)(_cairo*)> context_;
};

}  // namespace stretto
