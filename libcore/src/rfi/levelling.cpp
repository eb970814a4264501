#include "stretto/rfi/levelling.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/order_statistics.hpp"
#include "stretto/base/error.hpp"
#include "stretto/base/parallel.hpp"

namespace stretto {
namespace {

/// The statistics of the cells that can be used, and NaN for the rest.
struct UsableCells {
  std::vector<float> means;
  std::vector<float> deviations;
};

bool is_masked(const RfiMask* mask, Range spectra, int channel) {
  if (mask == nullptr) {
    return false;
  }
  // A mask with shorter intervals may leave part of the cell, which then still needs a baseline.
  const Index length = mask->grid.interval_spectra;
  for (Index interval = spectra.begin / length; interval * length < spectra.end; ++interval) {
    if (interval >= mask->grid.intervals || mask->row(interval)[channel] == 0) {
      return false;
    }
  }
  return true;
}

/// An interval that is padding takes the statistics of the nearest that is not.
UsableCells usable_cells(const CellStatistics& statistics, const RfiMask* mask) {
  constexpr float kRounding = 4 * std::numeric_limits<float>::epsilon();
  const CellGrid& grid = statistics.grid;
  const std::vector<Index> measured = statistics.measured_intervals();
  require(!measured.empty(), "levelling needs an interval that was measured");
  UsableCells cells{std::vector(grid.cells(), NAN), std::vector(grid.cells(), NAN)};
  for (Index interval = 0; interval < grid.intervals; ++interval) {
    auto nearest = std::ranges::lower_bound(measured, interval);
    if (nearest == measured.end() ||
        (nearest != measured.begin() && interval - nearest[-1] < *nearest - interval)) {
      --nearest;
    }
    for (int channel = 0; channel < grid.channels; ++channel) {
      const Index from = grid.cell(*nearest, channel);
      if (statistics.deviation[from] > kRounding * std::abs(statistics.mean[from]) &&
          !is_masked(mask, grid.spectra(*nearest), channel)) {
        cells.means[grid.cell(interval, channel)] = statistics.mean[from];
        cells.deviations[grid.cell(interval, channel)] = statistics.deviation[from];
      }
    }
  }
  return cells;
}

}  // namespace

Neighbourhood::Neighbourhood(const CellGrid& grid, double sample_time_s, int threads)
    : grid_(grid),
      interval_reach_(static_cast<Index>(std::clamp(
          0.5 * kBaseline_s / (static_cast<double>(grid.interval_spectra) * sample_time_s), 1.0,
          static_cast<double>(grid.intervals)))),
      threads_(threads) {}

Index Neighbourhood::channel_reach(const CellGrid& grid) {
  return std::clamp(grid.channels / 16, 8, 128);
}

std::vector<float> Neighbourhood::median_over_channels(std::span<const float> values) const {
  std::vector<float> medians(values.size());
  parallel_for(grid_.intervals, threads_, [&](Index interval) {
    const Index first = grid_.cell(interval, 0);
    std::ranges::copy(running_median(values.subspan(first, grid_.channels), channel_reach(grid_)),
                      medians.begin() + first);
  });
  return medians;
}

std::vector<float> Neighbourhood::median_over_time(std::span<const float> values) const {
  std::vector<float> medians(values.size());
  parallel_for(grid_.channels, threads_, [&](Index channel) {
    std::vector<float> own(grid_.intervals);
    for (Index interval = 0; interval < grid_.intervals; ++interval) {
      own[interval] = values[interval * grid_.channels + channel];
    }
    own = running_median(own, interval_reach_);
    for (Index interval = 0; interval < grid_.intervals; ++interval) {
      medians[interval * grid_.channels + channel] = own[interval];
    }
  });
  return medians;
}

Levelling::Levelling(const CellStatistics& statistics, const RfiMask* mask, const RawShape& shape,
                     int threads)
    : grid_(statistics.grid), scales_(grid_.cells()), weights_(grid_.cells()) {
  const Neighbourhood near(grid_, shape.sample_time_s, threads);
  const UsableCells cells = usable_cells(statistics, mask);
  baselines_ = near.median_over_time(cells.means);
  const std::vector<float> usual = near.median_over_time(cells.deviations);
  const std::vector<float> quiet = near.median_over_channels(usual);
  // Where the noise is far under one step of an integer, the rare steps are not a signal.
  const double rounding_variance = shape.layout.type == SampleType::f32 ? 0.0 : 0.01;
  for (Index i = 0; i < grid_.cells(); ++i) {
    const float own = cells.deviations[i];
    if (std::isnan(own)) {
      baselines_[i] = 0.0F;
      continue;
    }
    // A baseline that lags far behind a drift would take the samples out of range.
    baselines_[i] = std::clamp(baselines_[i], cells.means[i] - own, cells.means[i] + own);
    const double variance = double{usual[i]} * usual[i] + rounding_variance;
    const double scale = double{kLevelledNoise} * std::min(usual[i], quiet[i]) / variance;
    if (scale > std::numeric_limits<float>::max()) {
      throw InputError(fmt::format(
          "its noise of {:.2g} is too small to be levelled; is its byte order wrong?", usual[i]));
    }
    scales_[i] = static_cast<float>(scale);
    const auto signal = static_cast<float>(statistics.dispersed_variance_of(i / grid_.channels));
    weights_[i] = std::min(1.0F, (1.0F + signal) * (usual[i] / own) * (usual[i] / own));
  }
}

Index Levelling::next_bend(Index spectrum) const {
  const Index length = grid_.interval_spectra;
  const Index start = spectrum / length * length;
  return start + (spectrum - start < length / 2 ? length / 2 : length);
}

std::vector<ChannelRamp> Levelling::ramps(Index spectrum) const {
  const Index length = grid_.interval_spectra;
  const Index interval = std::min(spectrum / length, grid_.intervals - 1);
  const Index from_centre = spectrum - (interval * length + length / 2);
  const Index other =
      std::clamp<Index>(interval + (from_centre < 0 ? -1 : 1), 0, grid_.intervals - 1);
  const auto distance = static_cast<float>(from_centre < 0 ? -length : length);
  std::vector<ChannelRamp> ramps(grid_.channels);
  for (int channel = 0; channel < grid_.channels; ++channel) {
    const Index i = grid_.cell(interval, channel);
    // The lines are flat towards a cell that is left out.
    const Index j = weights_[grid_.cell(other, channel)] > 0.0F ? grid_.cell(other, channel) : i;
    ChannelRamp& ramp = ramps[channel];
    ramp.baseline_step = (baselines_[j] - baselines_[i]) / distance;
    ramp.baseline = baselines_[i] + static_cast<float>(from_centre) * ramp.baseline_step;
    ramp.scale_step = weights_[i] * (scales_[j] - scales_[i]) / distance;
    ramp.scale = weights_[i] * scales_[i] + static_cast<float>(from_centre) * ramp.scale_step;
  }
  return ramps;
}

}  // namespace stretto
