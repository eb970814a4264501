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
// The map has a pixel for each of this many columns and rows.
constexpr int kMaxColumns = 700;
constexpr Index kMaxRows = 560;

struct Cause {
  CellFlag flag;
  Colour colour;
  const char* name;
};

/// A cell takes the colour of the first that applies. Powers come last of the tests because a
/// change of level raises them too.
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

/// How many cells of each cause, and how many good ones, fall in each cell of the map.
struct CauseCounts {
  int columns = 0;
  std::vector<std::array<int, kGood + 1>> cells;  // [row][column]
};

CauseCounts count_causes(const CellGrid& grid, const Flagging& flagging) {
  const int columns = std::min(grid.channels, kMaxColumns);
  const Index rows = std::min(grid.intervals, kMaxRows);
  CauseCounts counts{columns, {}};
  counts.cells.resize(rows * columns);
  for (Index interval = 0; interval < grid.intervals; ++interval) {
    const std::uint8_t* const flags = &flagging.flags[grid.cell(interval, 0)];
    for (Index column = 0, channel = 0; column < columns; ++column) {
      auto& count = counts.cells[interval * rows / grid.intervals * columns + column];
      for (; channel * columns < (column + 1) * grid.channels; ++channel) {
        ++count[flags[channel] == 0 ? kGood : cause_of(flags[channel])];
      }
    }
  }
  return counts;
}

/// Where cells share a pixel, it shows their commonest cause, paler if at most half have one. Cells
/// that were not tested never hide one that is masked.
Raster map_of(const CauseCounts& counts) {
  Raster raster;
  raster.columns = counts.columns;
  raster.palette = {colours::kWhite};
  const auto pale = [](int level) { return static_cast<std::uint8_t>((level + 255) / 2); };
  for (const auto& [flag, colour, name] : kCauses) {
    raster.palette.push_back(colour);
    raster.palette.push_back({pale(colour.red), pale(colour.green), pale(colour.blue)});
  }
  for (const auto& count : counts.cells) {
    const auto* const commonest = std::max_element(count.data(), count.data() + kUntested);
    const Index cause = *commonest > 0 ? commonest - count.data() : kUntested;
    const int flagged = std::accumulate(count.begin(), count.begin() + kGood, 0);
    raster.cells.push_back(
        static_cast<std::uint8_t>(flagged == 0 ? 0 : 2 * cause + (flagged > count[kGood] ? 1 : 2)));
  }
  return raster;
}

/// A step for each of `count` equal parts of an axis.
Curve steps(const PlotAxis& axis, Index count, const std::function<double(Index)>& value_of,
            Colour colour) {
  Curve curve{.x = {}, .y = {}, .colour = colour, .width = 1.2};
  const double width = (axis.high - axis.low) / static_cast<double>(count);
  for (Index i = 0; i < count; ++i) {
    const double left = axis.low + static_cast<double>(i) * width;
    curve.x.insert(curve.x.end(), {left, left + width});
    curve.y.insert(curve.y.end(), 2, value_of(i));
  }
  return curve;
}

Curve level(const PlotAxis& axis, double value) {
  return {{axis.low, axis.high}, {value, value}, colours::kRed, Stroke::dashed, 1.2};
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
  std::vector<Index> masked(grid.channels);
  for (Index interval = 0; interval < grid.intervals; ++interval) {
    std::ranges::transform(masked, mask.row(interval), masked.begin(), std::plus());
  }
  const auto of_channel = [&](Index channel) {
    return 100.0 * static_cast<double>(masked[channel]) / intervals;
  };
  figure.panels.push_back({{kMapArea.left, kMapArea.right, 0.715, 0.84},
                           "",
                           unlabelled(band),
                           percent,
                           {steps(band, grid.channels, of_channel, colours::kBlack)}});

  const auto of_interval = [&](Index interval) {
    return 100.0 * static_cast<double>(std::ranges::count(mask.row(interval), 1)) / grid.channels;
  };
  Curve upright = steps(time, grid.intervals, of_interval, colours::kBlack);
  std::swap(upright.x, upright.y);
  figure.panels.push_back(
      {{0.577, 0.66, kMapArea.bottom, kMapArea.top}, "", percent, unlabelled(time), {upright}});
}

void add_statistics(Figure& figure, const PlotAxis& band, const CellStatistics& statistics,
                    const Flagging& flagging) {
  const CellGrid& grid = statistics.grid;
  const auto area = [](double bottom) { return PageArea{0.735, 0.98, bottom, bottom + 0.21}; };
  const auto add_baseline = [&](double bottom, const char* name, const Baseline& baseline) {
    const auto median = [&](Index channel) { return baseline.of_channel[channel]; };
    figure.panels.push_back(fitted(area(bottom), "Median over time", unlabelled(band), {name},
                                   {steps(band, grid.channels, median, colours::kBlack)}));
  };
  add_baseline(0.63, "Mean", flagging.mean);
  add_baseline(0.35, "Deviation", flagging.deviation);

  std::vector<float> powers(grid.channels);
  for (Index first = 0; first < grid.cells(); first += grid.channels) {
    for (int channel = 0; channel < grid.channels; ++channel) {
      if ((flagging.flags[first + channel] & kPaddingCell) == 0) {
        powers[channel] = std::max(powers[channel], statistics.max_power[first + channel]);
      }
    }
  }
  const auto highest = [&](Index channel) { return powers[channel]; };
  figure.panels.push_back(fitted(area(0.07), "Highest, and the threshold", band,
                                 {.label = "Fourier power", .logarithmic = true},
                                 {steps(band, grid.channels, highest, colours::kBlack),
                                  level(band, flagging.power_threshold)}));
}

void add_key(Figure& figure, const CauseCounts& counts, Index cells) {
  double x = kMapArea.left;
  for (int i = 0; i < kGood; ++i) {
    double share = 0.0;
    for (const auto& count : counts.cells) {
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
  add_key(figure, counts, grid.cells());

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
