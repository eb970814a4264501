#include "stretto/formats/plot/figure.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "stretto/base/band.hpp"

namespace stretto {
namespace {

/// The channels to label on the axis of an uneven band, most useful first: the two ends, the first
/// channel above each of the widest gaps, and then some evenly spaced ones.
std::vector<Index> channels_to_number(std::span<const double> freq_mhz, double channel_width_mhz) {
  constexpr Index kMaxGaps = 16;
  constexpr Index kParts = 8;
  const Index last = std::ssize(freq_mhz) - 1;
  const auto step_below = [&](Index channel) { return freq_mhz[channel] - freq_mhz[channel - 1]; };
  std::vector<Index> channels(last);
  std::iota(channels.begin(), channels.end(), 1);
  std::erase_if(channels, [&](Index i) { return step_below(i) < 1.5 * channel_width_mhz; });
  std::ranges::stable_sort(channels, std::greater(), step_below);
  channels.resize(std::min(std::ssize(channels), kMaxGaps));
  channels.insert(channels.begin(), {0, last});
  for (Index part = 1; part < kParts; ++part) {
    channels.push_back((last + 1) * part / kParts);
  }
  return channels;
}

}  // namespace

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

PlotAxis unlabelled(PlotAxis axis) {
  axis.label.clear();
  return axis;
}

Curve step_curve(const PlotAxis& x, const std::vector<double>& values, double width) {
  Curve curve{.x = {}, .y = {}, .width = width};
  const double step = (x.high - x.low) / static_cast<double>(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double left = x.low + static_cast<double>(i) * step;
    curve.x.insert(curve.x.end(), {left, left + step});
    curve.y.insert(curve.y.end(), 2, values[i]);
  }
  return curve;
}

Curve level_line(const PlotAxis& x, double y, Colour colour, Stroke stroke, double width) {
  return {{x.low, x.high}, {y, y}, colour, stroke, width};
}

Curve transposed(Curve curve) {
  std::swap(curve.x, curve.y);
  return curve;
}

Colour gradient_colour(const std::vector<Colour>& stops, double fraction) {
  const double position = fraction * static_cast<double>(stops.size() - 1);
  const std::size_t low = std::min(static_cast<std::size_t>(position), stops.size() - 2);
  const auto blend = [&](std::uint8_t Colour::*primary) {
    return static_cast<std::uint8_t>(std::lround(std::lerp(
        stops[low].*primary, stops[low + 1].*primary, position - static_cast<double>(low))));
  };
  return {blend(&Colour::red), blend(&Colour::green), blend(&Colour::blue)};
}

PlotAxis frequency_axis(std::span<const double> freq_mhz, double channel_width_mhz,
                        int empty_below) {
  const double spacing_mhz = mean_spacing_mhz(freq_mhz, channel_width_mhz);
  PlotAxis axis{"Frequency (MHz)", freq_mhz.front() - (empty_below + 0.5) * spacing_mhz,
                freq_mhz.back() + 0.5 * spacing_mhz};
  if (is_evenly_spaced(freq_mhz)) {
    return axis;
  }
  axis.label = "Frequency (MHz), gaps left out";
  const auto places = static_cast<double>(empty_below + std::ssize(freq_mhz));
  for (const Index channel : channels_to_number(freq_mhz, channel_width_mhz)) {
    axis.ticks.push_back({(static_cast<double>(empty_below + channel) + 0.5) / places,
                          fmt::format("{:.5g}", freq_mhz[channel])});
  }
  return axis;
}

}  // namespace stretto
