#include "plot/svg_scatter.hpp"

#include <fmt/format.h>

#include <cmath>

#include "plot/html.hpp"

namespace stretto {
namespace {

// The picture and its frame, in pixels from the top left.
constexpr double kWidth = 600;
constexpr double kHeight = 340;
constexpr double kLeft = 56;
constexpr double kRight = 585;
constexpr double kTop = 10;
constexpr double kBottom = 294;

bool is_inside(const PlotAxis& axis, double value) {
  return axis.low <= value && value <= axis.high;
}

/// Ticks at 1, 2 or 5 times a power of ten or, on a linear axis, at multiples of such a step.
std::vector<double> ticks(const PlotAxis& axis) {
  std::vector<double> values;
  if (axis.logarithmic) {
    const bool is_wide = axis.high > 1000.0 * axis.low;
    const auto last = static_cast<int>(std::floor(std::log10(axis.high)));
    for (auto power = static_cast<int>(std::floor(std::log10(axis.low))); power <= last; ++power) {
      for (const double digit : {1.0, 2.0, 5.0}) {
        if (digit == 1.0 || !is_wide) {
          values.push_back(digit * std::pow(10.0, power));
        }
      }
    }
  } else {
    const double rough = (axis.high - axis.low) / 8.0;
    const double unit = std::pow(10.0, std::floor(std::log10(rough)));
    const double step = unit * (rough <= 2 * unit ? 2 : (rough <= 5 * unit ? 5 : 10));
    for (int i = 0; i <= 8; ++i) {
      values.push_back((std::ceil(axis.low / step) + i) * step + 0.0);
    }
  }
  std::erase_if(values, [&](double value) { return !is_inside(axis, value); });
  return values;
}

std::string mark(const ScatterPoint& point, double left, double top) {
  std::string svg = fmt::format(
      R"(<circle cx="{:.1f}" cy="{:.1f}" r="{}" fill="#{:02x}{:02x}{:02x}">{}</circle>)", left, top,
      point.radius, point.colour.red, point.colour.green, point.colour.blue,
      point.tip.empty() ? "" : fmt::format("<title>{}</title>", html::escape(point.tip)));
  return point.anchor.empty()
             ? svg
             : fmt::format(R"(<a href="#{}">{}</a>)", html::escape(point.anchor), svg);
}

}  // namespace

std::string svg_scatter(const PlotAxis& x, const PlotAxis& y,
                        const std::vector<ScatterPoint>& points) {
  const auto left = [&](double value) {
    return std::lerp(kLeft, kRight, fraction_along(x, value));
  };
  const auto top = [&](double value) { return std::lerp(kBottom, kTop, fraction_along(y, value)); };
  const std::string x_label = html::escape(x.label);
  const std::string y_label = html::escape(y.label);
  std::string svg =
      fmt::format(R"(<svg viewBox="0 0 {} {}" role="group" aria-label="{} against {}">)", kWidth,
                  kHeight, y_label, x_label);
  for (const double value : ticks(x)) {
    svg += fmt::format(R"(<path d="M{0:.1f} {1}V{2}" stroke="#e4e8ec"/>)"
                       R"(<text x="{0:.1f}" y="{3}" text-anchor="middle">{4:g}</text>)",
                       left(value), kTop, kBottom, kBottom + 17, value);
  }
  for (const double value : ticks(y)) {
    svg += fmt::format(R"(<path d="M{0} {1:.1f}H{2}" stroke="#e4e8ec"/>)"
                       R"(<text x="{3}" y="{1:.1f}" dy="4" text-anchor="end">{4:g}</text>)",
                       kLeft, top(value), kRight, kLeft - 6, value);
  }
  svg += fmt::format(R"(<path d="M{} {}H{}V{}H{}Z" fill="none" stroke="#55616e"/>)", kLeft, kTop,
                     kRight, kBottom, kLeft);
  svg += fmt::format(R"(<text x="{}" y="{}" text-anchor="middle">{}</text>)", (kLeft + kRight) / 2,
                     kHeight - 6, x_label);
  svg += fmt::format(
      R"svg(<text transform="rotate(-90)" x="{}" y="14" text-anchor="middle">{}</text>)svg",
      -(kTop + kBottom) / 2, y_label);
  for (const ScatterPoint& point : points) {
    if (is_inside(x, point.x) && is_inside(y, point.y)) {
      svg.append("\n").append(mark(point, left(point.x), top(point.y)));
    }
  }
  return svg + "</svg>\n";
}

}  // namespace stretto
