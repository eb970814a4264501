// A boxcar's S/N is rough in time and DM, so its peak is a poor estimate of either. A Gaussian's is
// smooth. Each row's overlap with the Gaussian's slope says how far off that row is.
#include "single_pulse/burst_timing.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <vector>

namespace stretto {
namespace {

constexpr int kRounds = 4;
constexpr double kSigmasInBoxcar = 2.8;

struct Row {
  double lag;       // In columns for a DM of 1, behind the middle of the band.
  double overlap;   // With the Gaussian's slope.
  double variance;  // Of that, in noise.
  double response;  // The overlap that a pulse one column late would give.
};

Row measure_row(const DynamicSpectrum& spectrum, int row, double lag, double centre, double sigma) {
  Row own{lag, 0.0, 0.0, 0.0};
  NoisySum height;
  const Index reach = std::llround(3.0 * sigma) + 1;
  for (Index column = std::llround(centre) - reach; column < std::llround(centre) + reach;
       ++column) {
    const NoisySum cell = spectrum.over(row, {column, column + 1});
    const double x = (static_cast<double>(column) + 0.5 - centre) / sigma;
    const double gaussian = std::exp(-0.5 * x * x);
    const double slope = x / sigma * gaussian;
    height = height + NoisySum{cell.sum * gaussian, cell.count * gaussian * gaussian};
    own.overlap += cell.sum * slope;
    own.variance += cell.count * slope * slope;
  }
  own.response = height.count > 0.0 ? own.variance * height.sum / height.count : 0.0;
  return own;
}

/// How much more the rows' times scatter than their noise explains: a ratio of variances.
double misfit_of(std::span<const Row> rows) {
  double squares = 0.0;
  for (const Row& row : rows) {
    squares += row.overlap * row.overlap / row.variance;
  }
  const double freedom = std::max(static_cast<double>(rows.size()) - 2.0, 1.0);
  return std::max(1.0, squares / freedom - std::sqrt(2.0 / freedom));
}

}  // namespace

BurstTiming time_burst(const DynamicSpectrum& spectrum, Range band, double dm, Index width,
                       BurstTiming start) {
  const WindowGrid& grid = spectrum.grid();
  const double sigma = std::max(0.6, static_cast<double>(width) / kSigmasInBoxcar);
  BurstTiming fit{start.column, start.dm_offset, HUGE_VAL};
  for (int round = 0; round < kRounds; ++round) {
    std::vector<Row> rows;
    for (auto row = static_cast<int>(band.begin); row < band.end; ++row) {
      const double delay = spectrum.delay_per_dm_s({row, row + 1}) / grid.column_s();
      const double lag = delay - spectrum.delay_per_dm_s(band) / grid.column_s();
      // The window has moved each channel by whole columns only.
      const Range channels = spectrum.channels_of({row, row + 1});
      const double moved = std::accumulate(grid.lags().begin() + channels.begin,
                                           grid.lags().begin() + channels.end, 0.0) /
                           static_cast<double>(channels.size());
      const double centre = fit.column + fit.dm_offset * lag + dm * delay - moved;
      if (const Row own = measure_row(spectrum, row, lag, centre, sigma); own.variance > 0.0) {
        rows.push_back(own);
      }
    }
    const auto sum = [&](const auto& term) {
      return std::transform_reduce(rows.begin(), rows.end(), 0.0, std::plus<>(), term);
    };
    const double response = sum([](const Row& row) { return row.response; });
    if (rows.size() < 2 || response <= 0.0) {
      break;
    }
    const double pivot = sum([](const Row& row) { return row.response * row.lag; }) / response;
    const double spread =
        sum([=](const Row& row) { return row.variance * std::pow(row.lag - pivot, 2); });
    // Noise can make the outer rows of a faint pulse look empty.
    const double leverage =
        std::max(sum([=](const Row& row) { return row.response * std::pow(row.lag - pivot, 2); }),
                 0.3 * spread * response / sum([](const Row& row) { return row.variance; }));
    const double longest_step = 2.0 * sigma / (rows.front().lag - rows.back().lag);
    const double step =
        std::clamp(sum([=](const Row& row) { return row.overlap * (row.lag - pivot); }) / leverage,
                   -longest_step, longest_step);
    fit.dm_offset += step;
    fit.column += std::clamp(
        sum([](const Row& row) { return row.overlap; }) / response - step * pivot, -sigma, sigma);
    fit.dm_error = std::sqrt(misfit_of(rows) * spread) / leverage;
  }
  return fit;
}

}  // namespace stretto
