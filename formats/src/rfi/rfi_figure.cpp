#include "stretto/formats/rfi/rfi_figure.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>

namespace stretto {
namespace {

constexpr PageArea kMapArea{0.065, 0.565, 0.07, 0.70};
// The map's largest size, in pixels.
constexpr int kMaxColumns = 700;
constexpr Index kMaxRows = 560;
constexpr double kLineWidth = 1.2;

struct Cause {
  CellFlag flag;
  Colour colour;
  const char* name;
};

/// A cell takes the colour of the first cause that applies. The power test is the last of the three
/// tests, because a change of level also raises the power.
constexpr std::array<Cause, 6> kCauses{{
    {kBadMean, colours::kBlue, "mean"},
    {kBadDeviation, colours::kGreen, "deviation or dead"},
    {kBadPower, colours::kRed, "periodic"},
    {kInWholeChannel, colours::kOrange, "rest of channel"},
    {kInWholeInterval, colours::kPurple, "rest of interval"},
    {kPaddingCell, colours::kGrey, "untested"},
}};
constexpr int kGood = kCauses.size();
constexpr int kUntested = kGood - 1;

int cause_of(int flags) {
  const auto applies = [flags](const Cause& cause) { return (flags & cause.flag) != 0; };
  return static_cast<int>(std::ranges::find_if(kCauses, applies) - kCauses.begin());
}

/// For each pixel of the map, the number of its cells that have each cause, and that are good.
struct CauseCounts {
  int columns = 0;
  std::vector<std::array<int, kGood + 1>> pixels;  // [row][column]
};

CauseCounts count_causes(const CellGrid& grid, const Flagging& flagging) {
  const int columns = std::min(grid.channels, kMaxColumns);
  const Index rows = std::min(grid.intervals, kMaxRows);
  CauseCounts counts{columns, {}};
  counts.pixels.resize(rows * columns);
  for (Index interval = 0; interval < grid.intervals; ++interval) {
    const std::uint8_t* const flags = &flagging.flags[grid.cell(interval, 0)];
    for (Index column = 0, channel = 0; column < columns; ++column) {
      auto& count = counts.pixels[interval * rows / grid.intervals * columns + column];
      for (; channel * columns < (column + 1) * grid.channels; ++channel) {
        ++count[flags[channel] == 0 ? kGood : cause_of(flags[channel])];
      }
    }
  }
  return counts;
}

/// A pixel shows the commonest cause among its cells, in a paler shade if at most half of them are
/// flagged. Untested cells never hide a masked one.
Raster map_of(const CauseCounts& counts) {
  Raster raster;
  raster.columns = counts.columns;
  raster.palette = {colours::kWhite};
  const auto pale = [](int level) { return static_cast<std::uint8_t>((level + 255) / 2); };
  for (const auto& [flag, colour, name] : kCauses) {
    raster.palette.push_back(colour);
    raster.palette.push_back({pale(colour.red), pale(colour.green), pale(colour.blue)});
  }
  for (const auto& count : counts.pixels) {
    const auto* const commonest = std::max_element(count.data(), count.data() + kUntested);
    const Index cause = *commonest > 0 ? commonest - count.data() : kUntested;
    const int flagged = std::accumulate(count.begin(), count.begin() + kGood, 0);
    raster.pixels.push_back(
        static_cast<std::uint8_t>(flagged == 0 ? 0 : 2 * cause + (flagged > count[kGood] ? 1 : 2)));
  }
  return raster;
}

/// A panel whose y axis takes in all its curves.
Panel fitted(PageArea area, std::string title, PlotAxis x, PlotAxis y, std::vector<Curve> curves) {
  y.low = HUGE_VAL;
  y.high = -HUGE_VAL;
  for (const Curve& curve : curves) {
    for (const double value : curve.y) {
      if (std::isfinite(value) && (value > 0.0 || !y.logarithmic)) {
        y.low = std::min(y.low, value);
        y.high = std::max(y.high, value);
      }
    }
  }
  const double margin = 0.08 * (y.high - y.low);
  y.low = y.logarithmic ? std::min(y.low / 1.5, 9.0) : y.low - margin;
  y.high = y.logarithmic ? std::max(y.high * 1.5, 110.0) : y.high + margin;
  return {area, std::move(title), std::move(x), std::move(y), std::move(curves)};
}

void add_mask(Figure& figure, const PlotAxis& band, const CauseCounts& counts,
              const RfiMask& mask) {
  const CellGrid& grid = mask.grid;
  const auto intervals = static_cast<double>(grid.intervals);
  const PlotAxis time{"Time (s)", 0.0, intervals * mask.interval_s};
  figure.panels.push_back({kMapArea, "", band, time, {}, map_of(counts)});

  const PlotAxis percent{"Masked (%)", -5.0, 105.0};
  std::vector<double> by_channel(grid.channels);
  std::vector<double> by_interval;
  for (Index interval = 0; interval < grid.intervals; ++interval) {
    const auto row = mask.row(interval);
    std::ranges::transform(by_channel, row, by_channel.begin(), std::plus());
    by_interval.push_back(100.0 * static_cast<double>(std::ranges::count(row, 1)) / grid.channels);
  }
  for (double& masked : by_channel) {
    masked = 100.0 * masked / intervals;
  }
  const PageArea above{kMapArea.left, kMapArea.right, 0.715, 0.84};
  figure.panels.push_back(
      {above, "", unlabelled(band), percent, {step_curve(band, by_channel, kLineWidth)}});
  const PageArea beside{0.577, 0.66, kMapArea.bottom, kMapArea.top};
  const Curve steps = transposed(step_curve(time, by_interval, kLineWidth));
  figure.panels.push_back({beside, "", percent, unlabelled(time), {steps}});
}

void add_statistics(Figure& figure, const PlotAxis& band, const CellStatistics& statistics,
                    const Flagging& flagging) {
  const CellGrid& grid = statistics.grid;
  const auto area = [](double bottom) { return PageArea{0.735, 0.98, bottom, bottom + 0.21}; };
  const auto add_baseline = [&](double bottom, const char* name, const Baseline& baseline) {
    const std::vector<double> medians(baseline.of_channel.begin(), baseline.of_channel.end());
    figure.panels.push_back(fitted(area(bottom), "Median over time", unlabelled(band), {name},
                                   {step_curve(band, medians, kLineWidth)}));
  };
  add_baseline(0.63, "Mean", flagging.mean);
  add_baseline(0.35, "Deviation", flagging.deviation);

  std::vector<double> powers(grid.channels);
  for (Index first = 0; first < grid.cells(); first += grid.channels) {
    for (int channel = 0; channel < grid.channels; ++channel) {
      if ((flagging.flags[first + channel] & kPaddingCell) == 0) {
        powers[channel] = std::max<double>(powers[channel], statistics.max_power[first + channel]);
      }
    }
  }
  const Curve threshold =
      level_line(band, flagging.power_threshold, colours::kRed, Stroke::dashed, kLineWidth);
  figure.panels.push_back(fitted(area(0.07), "Highest, and the threshold", band,
                                 {.label = "Fourier power", .logarithmic = true},
                                 {step_curve(band, powers, kLineWidth), threshold}));
}

void add_legend(Figure& figure, const CauseCounts& counts, Index cells) {
  double x = kMapArea.left;
  for (int i = 0; i < kGood; ++i) {
    double share = 0.0;
    for (const auto& count : counts.pixels) {
      share += count[i] / static_cast<double>(cells);
    }
    const std::string text = fmt::format("{} {:.1f}%", kCauses[i].name, 100.0 * share);
    figure.captions.push_back({x, 0.862, text, 0.9, kCauses[i].colour});
    x += 0.0052 * static_cast<double>(text.size()) + 0.02;
  }
}

}  // namespace

Figure rfi_figure(const std::string& name, const Observation& observation, const RawShape& shape,
                  const CellStatistics& statistics, const Flagging& flagging, const RfiMask& mask) {
  const CellGrid& grid = mask.grid;
  const PlotAxis band = frequency_axis(shape.freq_mhz, shape.channel_width_mhz);
  const CauseCounts counts = count_causes(grid, flagging);
  Figure figure{1400, 900, {}, {}};
  add_mask(figure, band, counts, mask);
  add_statistics(figure, band, statistics, flagging);
  add_legend(figure, counts, grid.cells());

  const auto or_unknown = [](const std::string& text) { return text.empty() ? "unknown" : text; };
  figure.captions.push_back(
      {kMapArea.left, 0.96, fmt::format("{:.2f}% masked: {}", 100.0 * mask.masked_fraction(), name),
       1.4});
  figure.captions.push_back(
      {kMapArea.left, 0.928,
       fmt::format("Source {}, telescope {}, MJD {:.6f}", or_unknown(observation.source),
                   or_unknown(observation.telescope), mask.start_mjd)});
  figure.captions.push_back(
      {kMapArea.left, 0.902,
       fmt::format("{} channels ({} masked whole, {} dead), {} intervals of {:.4g} s ({} masked "
                   "whole), -timesig {:g} -freqsig {:g}",
                   grid.channels, mask.whole_channels.size(), flagging.dead_channels.size(),
                   grid.intervals, mask.interval_s, mask.whole_intervals.size(), mask.time_sigma,
                   mask.freq_sigma)});
  return figure;
}

}  // namespace stretto
