#include "plot/figure_page.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "plot/figure_canvas.hpp"
#include "plot/figure_scale.hpp"

namespace stretto {
namespace {

constexpr double kNumberedTickPixels = 10.0;
constexpr double kNumberGapPixels = 9.0;             // Between the frame and its numbers.
constexpr double kDigitPixels = 0.73 * kTextPixels;  // The height of a digit.

/// Thins each run of points in one column of pixels (one row, if `along` is y) to its first, its
/// last and its two extremes. The line covers the same pixels, so even a narrow spike shows.
std::vector<Point> thinned(const std::vector<Point>& points, double Point::*along,
                           double Point::*across) {
  std::vector<Point> kept;
  for (auto first = points.begin(); first != points.end();) {
    const double pixel = std::floor((*first).*along);
    const auto end = std::find_if(
        first, points.end(), [&](const Point& point) { return std::floor(point.*along) != pixel; });
    const auto [least, greatest] = std::ranges::minmax_element(first, end, {}, across);
    const std::array chosen{first, std::min(least, greatest), std::max(least, greatest), end - 1};
    for (std::size_t i = 0; i < chosen.size(); ++i) {
      if (i == 0 || chosen.at(i) != chosen.at(i - 1)) {
        kept.push_back(*chosen.at(i));
      }
    }
    first = end;
  }
  return kept;
}

/// The panel's area in whole pixels, which keeps its frame and its raster sharp.
Box box_of(const PageArea& area, const Figure& figure) {
  return {std::round(area.left * figure.width_pixels), std::round(area.right * figure.width_pixels),
          std::round((1.0 - area.top) * figure.height_pixels),
          std::round((1.0 - area.bottom) * figure.height_pixels)};
}

/// Keeps the tick labels of one axis from overlapping. The first to claim a position gets it.
class LabelSpacer {
 public:
  bool claim(double centre, double length) {
    const bool is_free = std::ranges::none_of(taken_, [&](const auto& other) {
      return std::abs(centre - other.first) < 0.5 * (length + other.second + kTextPixels);
    });
    if (is_free) {
      taken_.emplace_back(centre, length);
    }
    return is_free;
  }

 private:
  std::vector<std::pair<double, double>> taken_;
};

class PanelPainter {
 public:
  PanelPainter(Canvas& canvas, const Panel& panel, const Figure& figure)
      : canvas_(canvas),
        panel_(panel),
        box_(box_of(panel.area, figure)),
        x_(panel.x),
        y_(panel.y),
        has_raster_(panel.raster.columns > 0 && !panel.raster.pixels.empty()) {}

  void draw() {
    canvas_.clip(box_);
    if (has_raster_) {
      canvas_.image(panel_.raster, box_);
    }
    for (const Curve& curve : panel_.curves) {
      draw_curve(curve);
    }
    for (const Markers& markers : panel_.markers) {
      draw_markers(markers);
    }
    canvas_.unclip();
    draw_frame();
    draw_x_axis();
    draw_y_axis();
    canvas_.text({box_.left, box_.top - 0.45 * kTextPixels}, panel_.title);
    draw_legend();
  }

 private:
  /// Cairo's coordinates have a limited range, so a point far outside the frame is brought nearer.
  Point point_at(double x_fraction, double y_fraction) const {
    constexpr double kMaxFrames = 20.0;
    return {box_.left + std::clamp(x_fraction, -kMaxFrames, kMaxFrames) * box_.width(),
            box_.bottom - std::clamp(y_fraction, -kMaxFrames, kMaxFrames) * box_.height()};
  }

  void draw_segment(Point from, Point to, const Pen& pen = {}) {
    canvas_.line(std::array{from, to}, pen);
  }

  void draw_curve(const Curve& curve) {
    require(curve.x.size() == curve.y.size(), "a curve has a y for each x");
    for (std::size_t i = 0; i < curve.x.size(); ++i) {
      std::vector<Point> unbroken;
      for (; i < curve.x.size(); ++i) {
        const double x = x_.fraction_of(curve.x[i]);
        const double y = y_.fraction_of(curve.y[i]);
        if (!std::isfinite(x + y)) {
          break;
        }
        unbroken.push_back(point_at(x, y));
      }
      canvas_.line(thinned(thinned(unbroken, &Point::x, &Point::y), &Point::y, &Point::x),
                   {curve.colour, curve.stroke, curve.width});
    }
  }

  void draw_symbol(const Markers& markers, Point centre, double diameter) {
    canvas_.circle(centre, 0.5 * diameter, markers.colour, markers.symbol == Symbol::disc);
  }

  void draw_markers(const Markers& markers) {
    const std::vector<double>& diameters = markers.diameter_pixels;
    require(markers.x.size() == markers.y.size() &&
                (diameters.size() == 1 || diameters.size() == markers.x.size()),
            "markers have a y and a diameter for each x");
    for (std::size_t i = 0; i < markers.x.size(); ++i) {
      const double x = x_.fraction_of(markers.x[i]);
      const double y = y_.fraction_of(markers.y[i]);
      const double diameter = diameters[diameters.size() == 1 ? 0 : i];
      if (x >= 0.0 && x <= 1.0 && y >= 0.0 && y <= 1.0 && diameter > 0.0) {
        draw_symbol(markers, point_at(x, y), std::min(diameter, box_.width()));
      }
    }
  }

  /// The frame lies just outside the panel, so that it covers no pixel of a raster.
  void draw_frame() {
    for (const double y : {box_.top - 0.5, box_.bottom + 0.5}) {
      draw_segment({box_.left - 1.0, y}, {box_.right + 1.0, y});
    }
    for (const double x : {box_.left - 0.5, box_.right + 0.5}) {
      draw_segment({x, box_.top}, {x, box_.bottom});
    }
  }

  /// Draws a tick on the numbered side and on the opposite side. `inwards` points from the first to
  /// the second. A raster gets one tick, pointing outwards so that it covers no pixel.
  void draw_tick(Point near, Point far, Point inwards, bool is_numbered) {
    const double length = (is_numbered ? 1.0 : 0.5) * kNumberedTickPixels;
    const auto draw_from = [&](Point start, double reach) {
      draw_segment(start, {start.x + reach * inwards.x, start.y + reach * inwards.y});
    };
    if (has_raster_) {
      draw_from(near, -0.7 * length);
    } else {
      draw_from(near, length);
      draw_from(far, -length);
    }
  }

  void draw_x_axis() {
    constexpr double kPixelsPerNumber = 80.0;
    const bool has_numbers = !panel_.x.label.empty();
    LabelSpacer places;
    for (const auto& [fraction, number] : x_.ticks(max_numbers(box_.width(), kPixelsPerNumber))) {
      const double x = std::floor(point_at(fraction, 0.0).x) + 0.5;
      // A number at the right end is moved in, clear of those of the next panel.
      const double width = canvas_.text_width(number);
      const double centre = std::min(x, box_.right + kNumberGapPixels - 0.5 * width);
      const bool is_numbered = !number.empty() && places.claim(centre, width);
      draw_tick({x, box_.bottom}, {x, box_.top}, {0.0, -1.0}, is_numbered);
      if (is_numbered && has_numbers) {
        canvas_.text({centre, box_.bottom + kNumberGapPixels + kDigitPixels}, number, {0.5});
      }
    }
    canvas_.text({point_at(0.5, 0.0).x, box_.bottom + 2.8 * kTextPixels}, panel_.x.label, {0.5});
  }

  void draw_y_axis() {
    constexpr double kPixelsPerNumber = 60.0;
    const bool has_numbers = !panel_.y.label.empty();
    LabelSpacer places;
    double label_offset = 3.8 * kTextPixels;
    for (const auto& [fraction, number] : y_.ticks(max_numbers(box_.height(), kPixelsPerNumber))) {
      const double y = std::floor(point_at(0.0, fraction).y) + 0.5;
      const bool is_numbered = !number.empty() && places.claim(y, kDigitPixels);
      draw_tick({box_.left, y}, {box_.right, y}, {1.0, 0.0}, is_numbered);
      if (is_numbered && has_numbers) {
        canvas_.text({box_.left - kNumberGapPixels, y + 0.5 * kDigitPixels}, number, {1.0});
        label_offset = std::max(label_offset, canvas_.text_width(number) + 2.0 * kNumberGapPixels);
      }
    }
    canvas_.text({std::max(box_.left - label_offset, kTextPixels), point_at(0.0, 0.5).y},
                 panel_.y.label, {.anchor = 0.5, .reads_upwards = true});
  }

  /// At least 5, which guarantees two round numbers on the axis.
  static int max_numbers(double pixels, double pixels_per_number) {
    return std::max(5, static_cast<int>(pixels / pixels_per_number));
  }

  void draw_legend() {
    double y = box_.top;
    const auto at = [&](double indent) { return Point{box_.left + indent * kTextPixels, y}; };
    const auto add_entry = [&](const std::string& name) {
      y += 1.35 * kTextPixels;
      canvas_.text({at(4.0).x, y + 0.3 * kTextPixels}, name);
    };
    for (const Curve& curve : panel_.curves) {
      if (!curve.name.empty()) {
        add_entry(curve.name);
        draw_segment(at(1.2), at(3.5), {curve.colour, curve.stroke, curve.width});
      }
    }
    for (const Markers& markers : panel_.markers) {
      if (!markers.name.empty()) {
        add_entry(markers.name);
        draw_symbol(markers, at(2.35), 0.6 * kTextPixels);
      }
    }
  }

  Canvas& canvas_;
  const Panel& panel_;
  Box box_;
  Scale x_;
  Scale y_;
  bool has_raster_;
};

}  // namespace

std::string draw_page(const Figure& figure, PageFormat format) {
  Canvas canvas(figure.width_pixels, figure.height_pixels, format);
  for (const Panel& panel : figure.panels) {
    PanelPainter(canvas, panel, figure).draw();
  }
  for (const Caption& caption : figure.captions) {
    const Point point{caption.x * figure.width_pixels, (1.0 - caption.y) * figure.height_pixels};
    if (std::isfinite(point.x + point.y)) {
      const double pixels = caption.size * kTextPixels;
      const double room = std::max(1.0, caption.right * figure.width_pixels - point.x);
      const double scale = room / std::max(room, canvas.text_width(caption.text, pixels));
      canvas.text(point, caption.text, {.pixels = scale * pixels, .colour = caption.colour});
    }
  }
  return std::move(canvas).finish();
}

}  // namespace stretto
