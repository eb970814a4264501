#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "stretto/formats/single_pulse/pulse_figures.hpp"

namespace stretto {
namespace {

constexpr PageArea kImageArea{0.11, 0.80, 0.085, 0.655};
constexpr PageArea kProfileArea{0.11, 0.80, 0.67, 0.885};
constexpr PageArea kSpectrumArea{0.815, 0.97, 0.085, 0.655};
constexpr int kShades = 64;
constexpr float kPalestCell = -1.5F;
constexpr Colour kNoDataColour{235, 215, 190};

/// From white through blue to black, and then the colour of cells without data.
std::vector<Colour> palette() {
  constexpr std::array<Colour, 5> kStops{
      {{255, 255, 255}, {205, 225, 240}, {95, 160, 205}, {15, 75, 145}, {5, 10, 35}}};
  std::vector<Colour> shades;
  for (int shade = 0; shade < kShades; ++shade) {
    const double place = (shade + 0.5) / kShades * (kStops.size() - 1);
    const auto stop = static_cast<std::size_t>(place);
    const auto blend = [&](std::uint8_t Colour::*part) {
      return static_cast<std::uint8_t>(std::lround(
          std::lerp(kStops.at(stop).*part, kStops.at(stop + 1).*part, place - std::floor(place))));
    };
    shades.push_back({blend(&Colour::red), blend(&Colour::green), blend(&Colour::blue)});
  }
  shades.push_back(kNoDataColour);
  return shades;
}

/// The least and the greatest value, and at least the range of noise. NaN is passed over.
std::pair<double, double> range_of(const std::vector<float>& values) {
  std::pair range(-3.0, 4.0);
  for (const double value : values) {
    range = {std::fmin(range.first, value), std::fmax(range.second, value)};
  }
  return range;
}

/// The shades reach as far as the pulse does, however strong anything beside it is.
Raster image_of(const Waterfall& waterfall) {
  const double pulse_columns = std::max(1.0, waterfall.event.width_s / waterfall.column_s);
  const double darkest =
      std::max(4.0, 0.8 * range_of(waterfall.spectrum).second / std::sqrt(pulse_columns));
  Raster raster{waterfall.columns, {}, palette()};
  for (const float cell : waterfall.pixels) {
    const double shade = kShades * (cell - kPalestCell) / (darkest - kPalestCell);
    raster.cells.push_back(static_cast<std::uint8_t>(
        std::isnan(cell) ? kShades : std::clamp(shade, 0.0, kShades - 1.0)));
  }
  return raster;
}

/// Steps of even width along `axis`, with the values as y.
Curve steps(const std::vector<float>& values, const PlotAxis& axis) {
  Curve curve;
  const auto edge = [&](std::size_t i) {
    return std::lerp(axis.low, axis.high,
                     static_cast<double>(i) / static_cast<double>(values.size()));
  };
  for (std::size_t i = 0; i < values.size(); ++i) {
    curve.x.insert(curve.x.end(), {edge(i), edge(i + 1)});
    curve.y.insert(curve.y.end(), 2, values[i]);
  }
  return curve;
}

PlotAxis snr_axis(const std::vector<float>& values) {
  const auto [low, high] = range_of(values);
  return {"S/N", low - 0.05 * (high - low), high + 0.1 * (high - low)};
}

Curve zero_line(const PlotAxis& axis) {
  return {{axis.low, axis.high}, {0.0, 0.0}, colours::kGrey, Stroke::solid, 1.0};
}

Curve transposed(Curve curve) {
  std::swap(curve.x, curve.y);
  return curve;
}

}  // namespace

Figure waterfall_figure(const std::string& title, const Waterfall& waterfall) {
  const PulseEvent& event = waterfall.event;
  const PlotAxis time{fmt::format("Time from {:.4f} s (ms)", event.time_s),
                      1000.0 * waterfall.start_s,
                      1000.0 * (waterfall.start_s + waterfall.columns * waterfall.column_s)};
  const PlotAxis frequency = frequency_axis(waterfall.freq_mhz, waterfall.channel_width_mhz);
  const double recorded_mhz =
      static_cast<double>(waterfall.freq_mhz.size()) * waterfall.channel_width_mhz;
  Figure figure{900, 800, {}, {}};
  figure.panels = {
      {kImageArea, "", time, frequency, {}, image_of(waterfall)},
      {kProfileArea,
       "",
       unlabelled(time),
       snr_axis(waterfall.profile),
       {zero_line(time), steps(waterfall.profile, time)}},
      {kSpectrumArea,
       "",
       snr_axis(waterfall.spectrum),
       unlabelled(frequency),
       {transposed(zero_line(frequency)), transposed(steps(waterfall.spectrum, frequency))}}};
  figure.captions = {
      {kImageArea.left, 0.95, title, 1.5},
      {kImageArea.left, 0.91,
       fmt::format("S/N {:.1f} at DM {:.2f}, {:.3g} ms wide;  cells of {:.3g} ms by {:.3g} MHz",
                   event.snr, event.dm, 1000.0 * event.width_s, 1000.0 * waterfall.column_s,
                   recorded_mhz / waterfall.rows)}};
  return figure;
}

}  // namespace stretto
