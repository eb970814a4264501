#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "stretto/formats/single_pulse/pulse_figures.hpp"

namespace stretto {
namespace {

constexpr PageArea kDmTimeArea{0.11, 0.80, 0.07, 0.30};
constexpr PageArea kImageArea{0.11, 0.80, 0.315, 0.715};
constexpr PageArea kProfileArea{0.11, 0.80, 0.73, 0.89};
constexpr PageArea kSpectrumArea{0.815, 0.97, 0.315, 0.715};
constexpr int kShades = 64;
constexpr float kPalestValue = -1.5F;
constexpr Colour kNoDataColour{235, 215, 190};

/// Shades from white through blue to black, and then the colour of pixels without data.
std::vector<Colour> palette() {
  const std::vector<Colour> stops{
      {255, 255, 255}, {205, 225, 240}, {95, 160, 205}, {15, 75, 145}, {5, 10, 35}};
  std::vector<Colour> shades;
  shades.reserve(kShades + 1);
  for (int shade = 0; shade < kShades; ++shade) {
    shades.push_back(gradient_colour(stops, (shade + 0.5) / kShades));
  }
  shades.push_back(kNoDataColour);
  return shades;
}

/// The range of the values, widened to include -3 to 4 sigma of noise. NaN is ignored.
std::pair<double, double> range_of(const std::vector<float>& values) {
  std::pair range(-3.0, 4.0);
  for (const double value : values) {
    range = {std::fmin(range.first, value), std::fmax(range.second, value)};
  }
  return range;
}

/// `darkest` follows the pulse's own strength, however strong anything beside it is.
Raster image_of(const std::vector<float>& values, int columns, double darkest) {
  Raster raster{columns, {}, palette()};
  for (const float value : values) {
    const double shade = kShades * (value - kPalestValue) / (std::max(4.0, darkest) - kPalestValue);
    raster.pixels.push_back(static_cast<std::uint8_t>(
        std::isnan(value) ? kShades : std::clamp(shade, 0.0, kShades - 1.0)));
  }
  return raster;
}

PlotAxis snr_axis(const std::vector<float>& values) {
  const auto [low, high] = range_of(values);
  return {"S/N", low - 0.05 * (high - low), high + 0.1 * (high - low)};
}

/// Plots S/N along `x`, with a line at 0.
std::vector<Curve> snr_curves(const PlotAxis& x, const std::vector<float>& values) {
  return {level_line(x, 0.0, colours::kGrey, Stroke::solid),
          step_curve(x, {values.begin(), values.end()})};
}

}  // namespace

Figure waterfall_figure(const std::string& title, const std::string& subtitle,
                        const Waterfall& waterfall) {
  const PulseEvent& event = waterfall.event;
  const PlotAxis time{fmt::format("Time from {:.4f} s (ms)", event.time_s),
                      1000.0 * waterfall.start_s,
                      1000.0 * (waterfall.start_s + waterfall.columns * waterfall.column_s)};
  const PlotAxis frequency = frequency_axis(waterfall.freq_mhz, waterfall.channel_width_mhz);
  const double recorded_mhz =
      static_cast<double>(waterfall.freq_mhz.size()) * waterfall.channel_width_mhz;
  std::vector<Curve> spectrum = snr_curves(frequency, waterfall.spectrum);
  std::ranges::transform(spectrum, spectrum.begin(), transposed);
  const double pulse_columns = std::max(1.0, event.width_s / waterfall.column_s);
  const double darkest = 0.8 * range_of(waterfall.spectrum).second / std::sqrt(pulse_columns);
  Figure figure{900, 1000, {}, {}};
  figure.panels = {
      {kImageArea,
       "",
       unlabelled(time),
       frequency,
       {},
       image_of(waterfall.pixels, waterfall.columns, darkest)},
      {kDmTimeArea,
       "",
       time,
       {"DM", waterfall.low_dm, waterfall.high_dm},
       {},
       image_of(waterfall.dm_time, waterfall.columns, event.snr)},
      {kProfileArea, "", unlabelled(time), snr_axis(waterfall.profile),
       snr_curves(time, waterfall.profile)},
      {kSpectrumArea, "", snr_axis(waterfall.spectrum), unlabelled(frequency), spectrum}};
  figure.captions = {
      {kImageArea.left, 0.965, title, 1.5},
      {kImageArea.left, 0.935,
       fmt::format("S/N {:.1f} at DM {:.2f}, {:.3g} ms wide;  cells of {:.3g} ms by {:.3g} MHz",
                   event.snr, event.dm, 1000.0 * event.width_s, 1000.0 * waterfall.column_s,
                   recorded_mhz / waterfall.rows)},
      {kImageArea.left, 0.908, subtitle}};
  return figure;
}

}  // namespace stretto
